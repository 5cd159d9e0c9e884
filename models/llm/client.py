"""The one place that speaks to a server. The SDK retries 429, 5xx and time-outs; what is left gets a name here."""

import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from covertrace.models.llm.errors import BuildFailed, Unusable, complaint
from covertrace.models.llm.settings import Settings

try:
    import openai
except ModuleNotFoundError:
    raise BuildFailed("calling an LLM needs the openai package: install covertrace[llm]") from None

_OPENAI = "api.openai.com"
_CONNECT_SECONDS = 10
_TOKEN_FILE = "COVERTRACE_LLM_AZURE_TOKEN_FILE"
_TOO_LONG = re.compile(r"context[ _](?:length|size|window)|too (?:long|large)", re.I)
_REFUSALS = ("content_filter", "invalid_prompt")


class Client:
    """OpenAI, Azure OpenAI or a compatible server, as the SDK's own variables say."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        timeout = openai.Timeout(settings.timeout, connect=min(settings.timeout, _CONNECT_SECONDS))
        try:
            self._sdk = _connect(timeout=timeout, max_retries=settings.retries)
        except (openai.OpenAIError, ValueError) as error:
            raise BuildFailed(f"the LLM is not set up: {complaint(error)}") from None
        self.host = self._sdk.base_url.host
        # OpenAI may keep a request unless told not to. Some other servers refuse the parameter.
        self.privacy: dict[str, Any] = {"store": False} if f".{self.host}".endswith(f".{_OPENAI}") else {}

    def complete(self, body: dict[str, Any]) -> bytes:
        """The reply to one request, unparsed."""
        try:
            return bytes(self._sdk.chat.completions.with_raw_response.create(**body, **self.privacy).content)
        except openai.APIConnectionError as error:
            fault = "timed out waiting for" if isinstance(error, openai.APITimeoutError) else "cannot reach"
            raise BuildFailed(f"{fault} the LLM at {self.host} ({type(error.__cause__).__name__})") from None
        except openai.APIStatusError as error:
            raise _fault_of(error) from None

    def close(self) -> None:
        self._sdk.close()


def _connect(**limits: Any) -> openai.OpenAI:
    """An empty variable counts as unset, which it does not to the SDK."""
    key = _key("OPENAI_API_KEY")
    if url := _address("OPENAI_BASE_URL"):
        return openai.OpenAI(base_url=url, api_key=key or "none", **limits)
    if endpoint := _address("AZURE_OPENAI_ENDPOINT"):
        return _azure(endpoint, **limits)
    if key:
        return openai.OpenAI(base_url=f"https://{_OPENAI}/v1", api_key=key, **limits)
    raise ValueError("set OPENAI_API_KEY, OPENAI_BASE_URL or AZURE_OPENAI_ENDPOINT, or use `covertrace llm export`")


def _azure(endpoint: str, **limits: Any) -> openai.OpenAI:
    """Azure's v1 API, unless a dated version is asked for."""
    key = _key("AZURE_OPENAI_API_KEY")
    token = _ad_token if _ad_token() else None
    if not (token or key):
        raise ValueError(f"set AZURE_OPENAI_API_KEY, AZURE_OPENAI_AD_TOKEN or {_TOKEN_FILE}")
    if os.environ.get("OPENAI_API_VERSION"):
        return openai.AzureOpenAI(
            azure_endpoint=endpoint, azure_ad_token_provider=token, api_key=None if token else key, **limits
        )
    return openai.OpenAI(base_url=f"{endpoint.rstrip('/')}/openai/v1", api_key=token or key, **limits)


def _ad_token() -> str:
    """A token expires in about an hour, so its file, which something else renews, is read for every call."""
    if not (path := os.environ.get(_TOKEN_FILE)):
        return _key("AZURE_OPENAI_AD_TOKEN") or ""
    try:
        return Path(path).read_text(encoding="ascii").strip()
    except (OSError, UnicodeError) as error:
        raise BuildFailed(f"cannot read a token from {_TOKEN_FILE}, {path} ({type(error).__name__})") from None


def _key(variable: str) -> str | None:
    """One that comes from a file often ends in a line break, which no header may hold."""
    key = os.environ.get(variable, "").strip()
    if not key.isascii():
        raise ValueError(f"{variable} holds a character that no key has")
    return key or None


def _address(variable: str) -> str:
    address = os.environ.get(variable, "").strip()
    parts = urlsplit(address)
    if address and (parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0):
        raise ValueError(f"{variable} must be an http:// or https:// address")
    return address


def _fault_of(error: openai.APIStatusError) -> Exception:
    """A 429 can also say that one prompt is over a whole minute's allowance, which no waiting cures."""
    status, said = error.status_code, complaint(error.body)
    if status == 401:  # The server's own message would quote the key.
        return BuildFailed("the LLM does not accept the key (401)")
    if status == 413 or (status < 500 and _TOO_LONG.search(error.message)):
        return Unusable(f"the request is too large for the server: {said}")
    if error.code in _REFUSALS:
        return Unusable("the server's content filter refused the prompt")
    if status == 429:
        return BuildFailed(f"the LLM's rate limit or quota is used up (429): {said}")
    return BuildFailed(f"the LLM's server answered {status}: {said}")
