"""The console's settings, each read from COVERTRACE_CONSOLE_<NAME>."""

from ipaddress import ip_address
from typing import Annotated

from pydantic import BeforeValidator, Field, IPvAnyNetwork
from pydantic_settings import NoDecode, SettingsConfigDict

from covertrace.models.variables import Variables
from covertrace.schemas.base import InputError

PREFIX = "COVERTRACE_CONSOLE_"
Commas = BeforeValidator(lambda value: value.replace(",", " ").split() if isinstance(value, str) else value)


class ConsoleSettings(Variables):
    """docs/settings.md explains each one."""

    model_config = SettingsConfigDict(env_prefix=PREFIX, frozen=True)

    host: str = "127.0.0.1"
    port: int = Field(8080, ge=1, le=65535)
    database_url: str | None = Field(None, repr=False)
    retention_days: int = Field(90, ge=1, le=36_500)
    urgent_hours: int = Field(72, ge=1, le=8_760)
    standard_hours: int = Field(168, ge=1, le=8_760)
    reviews_to_accept: int | None = Field(None, ge=1, le=2)
    max_upload_mb: int = Field(64, ge=1)
    cds_plan: str | None = None
    user_header: str | None = None
    trusted_proxies: Annotated[tuple[IPvAnyNetwork, ...], NoDecode, Commas] = ()
    allowed_hosts: Annotated[tuple[str, ...], NoDecode, Commas] = ()
    plan_editors: Annotated[tuple[str, ...], NoDecode, Commas] = ()
    api_tokens: Annotated[tuple[Annotated[str, Field(min_length=24)], ...], NoDecode, Commas] = Field((), repr=False)

    @property
    def quorum(self) -> int:
        """How many reviewers must give a correction before it changes later answers."""
        return self.reviews_to_accept or (2 if self.user_header else 1)

    @property
    def url(self) -> str:
        return f"http://[{self.host}]:{self.port}" if ":" in self.host else f"http://{self.host}:{self.port}"

    def check_exposure(self) -> None:
        """Refuse to be reachable from other machines without sign-in."""
        if self.user_header and not (self.trusted_proxies and self.allowed_hosts):
            raise InputError(f"sign-in by header needs {PREFIX}TRUSTED_PROXIES and {PREFIX}ALLOWED_HOSTS")
        if not self.user_header and (self.allowed_hosts or not is_loopback(self.host)):
            raise InputError(
                f"the console will not serve beyond loopback without sign-in: set {PREFIX}USER_HEADER to the header "
                "in which your sign-in proxy names the user"
            )


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
