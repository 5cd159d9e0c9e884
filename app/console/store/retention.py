"""Deleting uploaded files, requests and answers once they are past the retention period."""

from sqlalchemy import Connection, delete, select

from covertrace.console import clock
from covertrace.console.clock import DAY
from covertrace.console.settings import ConsoleSettings
from covertrace.console.store import batches, tables
from covertrace.console.store.database import Database
from covertrace.console.store.tables import answers, cases, findings, resends, subjects

BATCH = 2_000


def cutoff(settings: ConsoleSettings) -> int:
    """The time before which an answer is not kept."""
    return clock.now() - settings.retention_days * DAY


def expire(database: Database) -> int:
    """Delete the cases last answered before the cutoff, a few at a time, and say how many there were."""
    _expire_batches(database)
    old, deleted = select(cases.c.case_id).where(cases.c.answered_at < cutoff(database.settings)), 0
    while True:
        with database.write() as connection:
            batch = connection.scalars(old.limit(BATCH)).all()
            for table in (cases, answers, resends):
                connection.execute(delete(table).where(table.c.case_id.in_(batch)))
            deleted += len(batch)
            if connection.scalar(old.limit(1)) is None:
                if deleted:
                    _delete_unused(connection)
                return deleted


def _expire_batches(database: Database) -> None:
    """Also those left half stored by a console that stopped."""
    uploaded_at, lines = tables.batches.c["uploaded_at", "lines"]
    old = (uploaded_at < cutoff(database.settings)) | (lines.is_(None) & (uploaded_at < clock.now() - DAY))
    with database.read() as connection:
        found = connection.scalars(select(tables.batches.c.batch_id).where(old)).all()
    for batch_id in found:
        with database.write() as connection:
            batches.remove(connection, batch_id)


def _delete_unused(connection: Connection) -> None:
    """This reads every answer, while no review can be written."""
    for table, user in ((findings, answers.c.finding_id), (subjects, cases.c.subject_id)):
        unused = select(table.c.id).correlate(None).except_(select(user))
        connection.execute(delete(table).where(table.c.id.in_(unused)))
