"""What a user can set about the LLM. Its address and key are the openai SDK's own variables."""

from typing import Any

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from pydantic_settings import SettingsConfigDict

from covertrace.models.variables import Variables

PREFIX = "COVERTRACE_LLM_"
DEFAULT_MODEL = "gpt-6.1-terra"


def _price(of_default: float, of_others: float) -> Any:
    return Field(default_factory=lambda given: of_default if given.get("model") == DEFAULT_MODEL else of_others)


class Settings(Variables):
    """Prices are in dollars for a million tokens: the default model's list prices, and for any other the paper's."""

    model_config = SettingsConfigDict(env_prefix=PREFIX, frozen=True)

    model: str = DEFAULT_MODEL
    input_price: NonNegativeFloat = _price(1.0, 2.0)
    output_price: NonNegativeFloat = _price(5.0, 8.0)
    max_dollars: NonNegativeFloat = 5.0
    gap_dollars: NonNegativeFloat = 1.0
    concurrency: int = Field(4, ge=1, le=64)
    retries: NonNegativeInt = 4
    timeout: PositiveFloat = 300.0
    prompt_tokens: int = Field(22_000, ge=100)
    output_tokens: PositiveInt = 8_000
    temperature: NonNegativeFloat | None = None
    reasoning_effort: str | None = None

    @property
    def sampling(self) -> dict[str, object]:
        """Only what was set, since reasoning models refuse a temperature and other models an effort."""
        effort = self.reasoning_effort or ("low" if self.model == DEFAULT_MODEL else None)
        given = {"temperature": self.temperature, "reasoning_effort": effort}
        return {name: value for name, value in given.items() if value is not None}

    def dollars(self, input_tokens: int, output_tokens: int) -> float:
        return (input_tokens * self.input_price + output_tokens * self.output_price) / 1e6
