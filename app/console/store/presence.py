"""Who has a case open, so that reviewers who work down the same queue are given different cases."""

from sqlalchemy import ColumnElement, func, or_, select, update

from covertrace.console import clock
from covertrace.console.arbitration import person
from covertrace.console.store.database import Database
from covertrace.console.store.tables import cases

LASTS = clock.MINUTE


def not_being_viewed(reviewer: str) -> ColumnElement[bool]:
    """Holds for the cases that no other reviewer has open."""
    themselves = func.lower(cases.c.viewer) == func.lower(reviewer)
    return or_(cases.c.viewer.is_(None), themselves, cases.c.viewed_at < clock.now() - LASTS)


def note_viewer(database: Database, case_id: str, reviewer: str) -> str | None:
    """Note that a reviewer has a case open, or name the other one who has."""
    this, now = cases.c.case_id == case_id, clock.now()
    with database.read() as connection:
        viewer: str | None = connection.scalar(select(cases.c.viewer).where(this, cases.c.viewed_at > now - LASTS // 2))
    if viewer is None:
        with database.write() as connection:
            connection.execute(
                update(cases).where(this, not_being_viewed(reviewer)).values(viewer=reviewer, viewed_at=now)
            )
    return None if viewer is None or person(viewer) == person(reviewer) else viewer
