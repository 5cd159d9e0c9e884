"""Times as the console keeps them: whole microseconds since 1970."""

from datetime import UTC, datetime, timedelta

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MINUTE = 60_000_000
HOUR = 60 * MINUTE
DAY = 24 * HOUR


def micros(time: datetime) -> int:
    return (time - EPOCH) // timedelta.resolution


def moment(microseconds: int) -> datetime:
    return EPOCH + timedelta(microseconds=microseconds)


def now() -> int:
    return micros(datetime.now(UTC))
