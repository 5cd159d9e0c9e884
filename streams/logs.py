"""One JSON object a line, on standard error. A line may name a request by its id, and never holds its contents."""

import logging
import sys
import threading
import traceback
from datetime import UTC, datetime

import msgspec

from covertrace.streams.settings import Settings

_KAFKA_CLIENTS = ("covertrace.kafka", "aiokafka")
_QUIET_SECONDS = 10
_BUILT_IN = {*vars(logging.makeLogRecord({})), "message", "asctime"}


class _Throttle(logging.Filter):
    """In an outage the Kafka clients report every failed connection. One line of a kind in ten seconds says as much."""

    def __init__(self) -> None:
        super().__init__()
        self._said: dict[tuple[str, str], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if not record.name.startswith(_KAFKA_CLIENTS) or record.levelno >= logging.CRITICAL:
            return True
        kind = record.name, record.getMessage().partition(" ")[0]
        if record.created - self._said.get(kind, 0) < _QUIET_SECONDS:
            return False
        self._said[kind] = record.created
        return True


class JsonFormatter(logging.Formatter):
    def __init__(self, agent: str | None) -> None:
        super().__init__()
        self._source = {"agent": agent} if agent else {}

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            **self._source,
            "logger": record.name,
            "message": record.getMessage(),
            **{name: value for name, value in vars(record).items() if name not in _BUILT_IN},
        }
        if record.exc_info and record.exc_info[0]:
            # The exception's own text is left out, since it may quote a request.
            line |= {"exception": record.exc_info[0].__name__, "stack": traceback.format_tb(record.exc_info[2])}
        return msgspec.json.encode(line, enc_hook=str).decode()


def configure(settings: Settings, agent: str | None = None) -> None:
    """Log at the chosen level. Libraries, whose debug lines can quote records, log only warnings and errors."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(JsonFormatter(agent))
    handler.addFilter(_Throttle())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    threading.excepthook = lambda failure: logging.getLogger(__name__).error(
        "a thread failed", exc_info=failure.exc_value
    )
    logging.getLogger("covertrace").setLevel(settings.log_level.upper())
