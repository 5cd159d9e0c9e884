"""Following the answer and review topics into the database."""

from sqlalchemy import select

from covertrace.console.store.cases import store_answers
from covertrace.console.store.database import Database, upsert
from covertrace.console.store.reviews import store_reviews
from covertrace.console.store.tables import positions
from covertrace.schemas.answers import Answer
from covertrace.schemas.reviews import Review
from covertrace.streams.client import Client
from covertrace.streams.kafka.tail import Tail
from covertrace.streams.topics import Topic

TOPICS = Topic.rationales, Topic.escalations, Topic.reviews


def open_tail(database: Database, client: Client) -> Tail:
    """Read on from where this database stopped."""
    with database.read() as connection:
        saved = {row.partition: row.next for row in connection.execute(select(positions))}
    return client.tail(*TOPICS, start=saved)


def store_batch(database: Database, tail: Tail) -> int:
    """Store the next events, and in the same transaction how far that takes us. Returns how many there were."""
    events = tail.read()
    if events:
        with database.write() as connection:
            store_answers(connection, (event for event in events if isinstance(event, Answer)), database.settings)
            store_reviews(
                connection, (event for event in events if isinstance(event, Review)), database.settings.quorum
            )
            upsert(connection, positions, [{"partition": name, "next": at} for name, at in tail.positions.items()])
    return len(events)


def refill(database: Database, client: Client) -> int:
    """Read again all that the topics still hold. What the database has already is left as it is."""
    total = 0
    with client.tail(*TOPICS) as tail:
        while not tail.caught_up:
            total += store_batch(database, tail)
    return total
