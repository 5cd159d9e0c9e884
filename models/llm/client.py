"""The one place that speaks to a server. The SDK retries 429, 5xx and time-outs; what is left gets a name here."""

import os
import re
from typing import Any

from covertrace.models.llm.errors import BuildFailed, Unusable
from covertrace.models.llm.settings import Settings

try:
    import openai
except ModuleNotFoundError:
    raise BuildFailed("calling an LLM needs the openai package: install covertrace[llm]") from None

_TOO_LONG = re.compile(r"context[ _](?:length|size|window)|too (?:long|large)", re.I)


class Client:
    """OpenAI, Azure OpenAI or a compatible server, as the SDK's own variables say."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        limits: dict[str, Any] = {"timeout": settings.timeout, "max_retries": settings.retries}
        try:
            if os.environ.get("OPENAI_BASE_URL"):
                self._sdk = openai.OpenAI(api_key=os.environ.get("OPENAI_API_KEY") or "none", **limits)
            elif os.environ.get("AZURE_OPENAI_ENDPOINT"):
                self._sdk = openai.AzureOpenAI(**limits)
            elif os.environ.get("OPENAI_API_KEY"):
                self._sdk = openai.OpenAI(**limits)
            else:
                raise BuildFailed(
                    "no LLM is set up: set OPENAI_API_KEY, OPENAI_BASE_URL or AZURE_OPENAI_ENDPOINT, "
                    "or use `covertrace llm export`"
                )
        except (openai.OpenAIError, ValueError) as error:
            raise BuildFailed(f"the LLM's settings are incomplete: {_line(error)}") from None

    def complete(self, body: dict[str, Any]) -> bytes:
        """The reply to one request, unparsed."""
        tries = f"{self._settings.retries + 1} tries"
        try:
            return bytes(self._sdk.chat.completions.with_raw_response.create(**body).http_response.content)
        except openai.APITimeoutError:
            raise BuildFailed(f"the LLM timed out after {self._settings.timeout:g} s on each of {tries}") from None
        except openai.APIConnectionError:
            raise BuildFailed(f"cannot reach the LLM at {self._sdk.base_url.host} after {tries}") from None
        except openai.RateLimitError as error:
            raise BuildFailed(f"the LLM's rate limit or quota is used up (429): {_line(error.body)}") from None
        except (openai.AuthenticationError, openai.PermissionDeniedError) as error:
            raise BuildFailed(f"the LLM does not accept the key ({error.status_code})") from None
        except openai.APIStatusError as error:
            if error.status_code < 500 and _TOO_LONG.search(error.message):
                raise Unusable("the prompt is longer than the model's context") from None
            if error.code == "content_filter":
                raise Unusable("the server's content filter refused the prompt") from None
            raise BuildFailed(f"the LLM's server answered {error.status_code}: {_line(error.body)}") from None

    def close(self) -> None:
        self._sdk.close()


def _line(cause: object) -> str:
    return " ".join(str(cause.get("message", cause) if isinstance(cause, dict) else cause).split())[:200]
