"""The error that passes if one tries again. Its opposite, for a record that never will, is codec.BadRecord."""

from covertrace.schemas.base import InputError


class Unavailable(InputError):
    """The broker or the schema registry did not do as asked. An agent tries again; a command says so and ends."""
