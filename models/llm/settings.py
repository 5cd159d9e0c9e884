"""What a user can set about the LLM. Its address and key are the openai SDK's own variables."""

from typing import Annotated

import msgspec
from msgspec import Meta

from covertrace.models.settings import Count, Positive, with_variables

Amount = Annotated[float, Meta(ge=0)]
PREFIX = "COVERTRACE_LLM_"
DEFAULT_MODEL = "gpt-6.1-terra"


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """Prices are in dollars for a million tokens, and are the default model's list prices."""

    model: str = DEFAULT_MODEL
    input_price: Amount = 1.0
    output_price: Amount = 5.0
    max_dollars: Amount = 5.0
    gap_dollars: Amount = 1.0
    concurrency: Annotated[int, Meta(ge=1, le=64)] = 4
    retries: Count = 4
    timeout: Annotated[float, Meta(gt=0)] = 300.0
    prompt_tokens: Annotated[int, Meta(ge=100)] = 22_000
    output_tokens: Positive = 8_000
    temperature: Amount | None = None
    reasoning_effort: str | None = None

    @classmethod
    def from_environment(cls) -> "Settings":
        """Each field from its variable, such as COVERTRACE_LLM_MODEL."""
        settings = with_variables(cls(), PREFIX)
        if settings.model == DEFAULT_MODEL:
            return settings
        return with_variables(cls(input_price=2.0, output_price=8.0), PREFIX)  # The paper's, until its own are set.

    @property
    def sampling(self) -> dict[str, object]:
        """Only what was set, since reasoning models refuse a temperature and other models an effort."""
        effort = self.reasoning_effort or ("low" if self.model == DEFAULT_MODEL else None)
        given = {"temperature": self.temperature, "reasoning_effort": effort}
        return {name: value for name, value in given.items() if value is not None}

    def dollars(self, input_tokens: int, output_tokens: int) -> float:
        return (input_tokens * self.input_price + output_tokens * self.output_price) / 1e6
