"""Work on a grid is stored at once, and published in batches: a rule set for each row would be far too many."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any
from uuid import uuid4

import msgspec
from sqlalchemy import Row, delete, func, insert, select, update

from covertrace.console import clock
from covertrace.console.store.database import Database
from covertrace.console.store.tables import key, sign_offs
from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.models.rules.review.corrections import after_sign_offs
from covertrace.schemas.reviews import Reviewed, SignOff
from covertrace.streams.client import Client

LONGEST_WAIT = clock.MINUTE
_UNBATCHED = sign_offs.c.batch_id.is_(None)
_decode = msgspec.json.Decoder(SignOff).decode


class SignOffs:
    def __init__(self, database: Database, client: Client) -> None:
        self._database, self._client = database, client

    def add(self, sign_off: SignOff) -> None:
        names = {"plan_id": key(sign_off.plan_id), "plan_version": key(sign_off.plan_version)}
        row = {"review_id": sign_off.review_id, "published": False, "event": msgspec.json.encode(sign_off), **names}
        with self._database.write() as connection:  # Another console's clock may run ahead of ours.
            latest = connection.scalar(select(func.max(sign_offs.c.made_at))) or 0
            connection.execute(insert(sign_offs), row | {"made_at": max(clock.now(), latest + 1)})

    def waiting(self, plan_id: str, plan_version: str) -> list[SignOff]:
        """A plan version's work that no rule set holds yet, oldest first."""
        rows = self._stored(plan_id=key(plan_id), plan_version=key(plan_version))
        return [_decode(row.event) for row in rows if not self._is_applied(row)]

    def close_batch(self, plan_id: str, plan_version: str) -> None:
        """Have what is waiting published without more delay."""
        this = update(sign_offs).filter_by(plan_id=key(plan_id), plan_version=key(plan_version)).where(_UNBATCHED)
        with self._database.write() as connection:
            connection.execute(this.values(batch_id=uuid4().hex))

    def publish(self) -> None:
        """Close the batches that are due, publish those that are closed, and forget those that the builder has."""
        batches: dict[str, list[Row[Any]]] = defaultdict(list)
        due = set()
        for row in self._stored():
            if row.batch_id:
                batches[row.batch_id].append(row)
            elif row.made_at + LONGEST_WAIT <= clock.now():
                due.add((row.plan_id, row.plan_version))
        for version in due:
            self.close_batch(*version)
        for batch_id, rows in batches.items():
            if self._is_applied(rows[0]):
                with self._database.write() as connection:
                    connection.execute(delete(sign_offs).filter_by(batch_id=batch_id))
            elif not rows[0].published:
                self._client.publish(_as_one(batch_id, [_decode(row.event) for row in rows]))
                with self._database.write() as connection:
                    connection.execute(update(sign_offs).filter_by(batch_id=batch_id).values(published=True))

    def _stored(self, **equal: str) -> Sequence[Row[Any]]:
        with self._database.read() as connection:
            return connection.execute(select(sign_offs).filter_by(**equal).order_by(sign_offs.c.made_at)).all()

    def _is_applied(self, row: Row[Any]) -> bool:
        rule_sets = self._client.catalog.rule_sets(row.plan_id, row.plan_version) if row.batch_id else ()
        return any(row.batch_id in (each.review_ids or ()) for each in rule_sets)


def _as_one(batch_id: str, batch: Sequence[SignOff]) -> SignOff:
    return SignOff(
        plan_id=batch[0].plan_id,
        plan_version=batch[0].plan_version,
        review_id=batch_id,
        work=after_sign_offs(Reviewed(), batch, load_vocabulary()),
        cleared=tuple(dict.fromkeys(service for each in batch for service in each.cleared)),
    )
