"""The stream's settings, from COVERTRACE_* variables."""

import os
from pathlib import Path
from typing import Literal

from pydantic import Field, PositiveFloat, PositiveInt, SecretStr
from pydantic_settings import SettingsConfigDict

from covertrace.models.variables import Variables
from covertrace.schemas.base import InputError

PREFIX = "COVERTRACE_"
KAFKA = "COVERTRACE_KAFKA_"
REGISTRY = "COVERTRACE_SCHEMA_REGISTRY_"


def _properties(prefix: str) -> dict[str, SecretStr]:
    """Variables as a client's properties: COVERTRACE_KAFKA_LINGER_MS is linger.ms."""
    return {
        name.removeprefix(prefix).lower().replace("_", "."): SecretStr(value)
        for name, value in os.environ.items()
        if name.startswith(prefix) and value
    }


class Settings(Variables):
    """Each field is also the variable COVERTRACE_ and its name. docs/settings.md describes them."""

    model_config = SettingsConfigDict(env_prefix=PREFIX)

    bootstrap_servers: str = "127.0.0.1:9092"
    topic_prefix: str = Field("covertrace.", pattern=r"^[A-Za-z0-9._-]{0,200}$")
    client_properties: Path | None = None
    broker_timeout_seconds: PositiveFloat = 10
    register_schemas: bool = True

    partitions: PositiveInt = 12
    replication_factor: PositiveInt | None = None
    retention_days: PositiveFloat = 7

    instance_id: str | None = Field(None, pattern=r"^[A-Za-z0-9._-]{1,200}$")
    builder: Literal["local", "llm"] = "local"
    plan_wait_seconds: PositiveFloat = 60
    rules_wait_seconds: PositiveFloat = 900
    gap_seconds: PositiveFloat = 300
    drain_seconds: PositiveFloat = 25
    plans_in_memory: PositiveInt = 50
    cache_megabytes: PositiveInt = 256

    metrics_host: str = "127.0.0.1"
    metrics_port: int | None = Field(None, ge=0, le=65535)
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    kafka: dict[str, SecretStr] = Field(default_factory=lambda: _properties(KAFKA), exclude=True)
    schema_registry: dict[str, SecretStr] = Field(default_factory=lambda: _properties(REGISTRY), exclude=True)

    def kafka_properties(self) -> dict[str, str]:
        """The user's librdkafka properties: the file's, then the variables'."""
        return self._file_properties() | {name: value.get_secret_value() for name, value in self.kafka.items()}

    def environment(self) -> dict[str, str]:
        """The variables that give another process these settings."""
        plain = self.model_dump(exclude_unset=True, exclude_none=True)
        variables = {PREFIX + name: str(value) for name, value in plain.items()}
        for prefix, properties in ((KAFKA, self.kafka), (REGISTRY, self.schema_registry)):
            variables |= {prefix + name: value.get_secret_value() for name, value in properties.items()}
        return {name.upper().replace(".", "_"): value for name, value in variables.items()}

    def _file_properties(self) -> dict[str, str]:
        if self.client_properties is None:
            return {}
        try:
            lines = [line.strip() for line in self.client_properties.read_text(encoding="utf-8").splitlines()]
        except (OSError, UnicodeError) as error:
            cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8"
            raise InputError(f"cannot read {PREFIX}CLIENT_PROPERTIES, {self.client_properties}: {cause}") from error
        properties = {}
        for number, line in enumerate(lines, 1):
            name, equals, value = line.partition("=")
            if line and not line.startswith("#"):
                if not equals:
                    raise InputError(f"{self.client_properties}, line {number}: expected name=value")
                properties[name.strip()] = value.strip()
        return properties
