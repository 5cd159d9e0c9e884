"""Where Faust 0.15 would lose a record or hide a failure. Each mend reaches into its private parts."""

from collections.abc import Set
from contextlib import suppress
from typing import Any

from aiokafka.errors import IllegalStateError  # type: ignore[import-untyped]
from mode.utils.queues import FlowControlEvent


def mend(app: Any) -> None:
    app.flow_control = _Flow()
    _commit_past_gaps(app.consumer)
    _rewind_without_a_commit(app)
    _fetch_dropped_records_again(app.consumer)


def group_failure(app: Any) -> BaseException | None:
    """An error such as a refusal to join. aiokafka waits for its user to collect it, and Faust never does."""
    coordinator = getattr(app.consumer._thread._consumer, "_coordinator", None)
    failure: BaseException | None = getattr(coordinator, "_pending_exception", None)
    return failure


class _Flow(FlowControlEvent):
    """Faust empties its queues as it resumes after restoring a table, when they already hold freshly fetched records.

    Those records would be skipped for good. Stale ones are still dropped, as they are at the start of every rebalance.
    """

    def resume(self) -> None:
        self._suspend.clear()
        self._resume.set()


def _commit_past_gaps(consumer: Any) -> None:
    """Faust waits for offsets that compaction has removed, and so stops committing.

    Each agent here acknowledges its records in order, so all is done up to the last one acknowledged.
    """

    def new_offset(partition: Any) -> int | None:
        consumer._acked_index.pop(partition, None)
        acknowledged = consumer._acked.pop(partition, None)
        return max(acknowledged) + 1 if acknowledged else None

    consumer._new_offset = new_offset


def _rewind_without_a_commit(app: Any) -> None:
    """Faust drops what it fetches during a rebalance, and then seeks back to the last commit.

    aiokafka does not move a partition that has no commit yet, so a topic's first records would never come again.
    """
    thread, seek_to_committed = app.consumer._thread, app.consumer.seek_to_committed

    async def rewind() -> Any:
        committed = await seek_to_committed()
        streams = [each for each in committed if each.topic not in app.tables.changelog_topics]
        if unread := [partition for partition in streams if not committed[partition]]:
            await thread.call_thread(thread._consumer.seek_to_beginning, *unread)
        return committed

    app.consumer.seek_to_committed = rewind


def _fetch_dropped_records_again(consumer: Any) -> None:
    """A fetch that is waiting as a rebalance pauses its partitions still brings their records, which Faust drops.

    Rewind at once, before the next fetch can bring later ones. The fetch is given a copy of the partitions: Faust
    empties its own set to pause them, and aiokafka takes an empty set to mean all, the table's changelog included.
    """
    fetch = consumer._getmany

    async def fetch_or_rewind(active_partitions: Set[Any], timeout: float) -> Any:
        records = await fetch(frozenset(active_partitions), timeout)
        if records.keys() <= active_partitions:
            return records
        with suppress(IllegalStateError):  # They have been taken away, and their next owner starts at the commit.
            await consumer.perform_seek()
        return {}

    consumer._getmany = fetch_or_rewind
