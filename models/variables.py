"""The base of every group of settings, whose fields come from environment variables."""

from typing import Any, Self

from pydantic import ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from covertrace.schemas.base import InputError


class Variables(BaseSettings):
    """Each field is also a variable: the subclass's `env_prefix`, then the field's name."""

    model_config = SettingsConfigDict(env_ignore_empty=True)

    def __init__(self, **given: Any) -> None:
        """Values that are given, and not None, take the place of their variables. An error shows no value."""
        try:
            super().__init__(**{name: value for name, value in given.items() if value is not None})
        except ValidationError as error:
            first = error.errors()[0]
            variable = f"{self.model_config['env_prefix']}{first['loc'][0]}".upper()
            raise InputError(f"{variable}: {first['msg']}") from None

    def changed(self, **given: Any) -> Self:
        """A copy with other values, which are checked."""
        return type(self)(**self.model_dump(exclude_unset=True) | given)
