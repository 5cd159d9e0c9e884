"""One JSON object a line, on standard error. A line may name a request by its id, and never holds its contents."""

import logging
import sys
import traceback
from datetime import UTC, datetime

import msgspec

from covertrace.streams.settings import Settings

_BUILT_IN = {*vars(logging.makeLogRecord({})), "message", "asctime"}


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **{name: value for name, value in vars(record).items() if name not in _BUILT_IN},
        }
        if record.exc_info and record.exc_info[0]:
            # The exception's own text is left out, since it may quote a request.
            line |= {"exception": record.exc_info[0].__name__, "stack": traceback.format_tb(record.exc_info[2])}
        return msgspec.json.encode(line, enc_hook=str).decode()


def configure(settings: Settings) -> None:
    """Log at the chosen level. Libraries, whose debug lines can quote records, log only warnings and errors."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger("covertrace").setLevel(settings.log_level.upper())
