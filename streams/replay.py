"""Another try for dead letters, and for requests whose plan was missing or wrong."""

from collections.abc import Sequence
from datetime import UTC, datetime

from msgspec.structs import replace

from covertrace.schemas import codec
from covertrace.schemas.base import digest
from covertrace.schemas.dead_letters import DeadLetter
from covertrace.schemas.requests import Request
from covertrace.streams.client import Client
from covertrace.streams.kafka.tail import Wanted
from covertrace.streams.topics import Topic

_FOR_WANT_OF_A_PLAN = ("unknown_plan", "no_plan_version", "rules_not_ready")


def place_of(letter: DeadLetter) -> str:
    """Where the record stood, which is also the dead letter's id."""
    return f"{letter.topic}/{letter.partition}/{letter.offset}"


def is_open(letter: DeadLetter) -> bool:
    """Whether nobody has dealt with it yet."""
    return not (letter.replayed_at or letter.dismissed_at)


def dead_letters(client: Client) -> list[DeadLetter]:
    """Each dead letter once, in its latest state, oldest first."""
    with client.tail(Topic.dead_letters) as tail:
        return sorted({place_of(each): each for each in tail.drain()}.values(), key=lambda each: each.failed_at)


def replay_dead_letters(client: Client, letters: Sequence[DeadLetter]) -> int:
    """Put records back on their topics and mark them replayed. Any that was empty or truncated is left out."""
    ours = client.cluster.names.values()
    whole = [letter for letter in letters if letter.value and not letter.truncated and letter.topic in ours]
    records = [(letter.topic, letter.key or place_of(letter).encode(), letter.value or b"") for letter in whole]
    client.deliver(records)
    client.publish(*(replace(letter, replayed_at=datetime.now(UTC)) for letter in whole))
    return len(whole)


def dismiss_dead_letters(client: Client, letters: Sequence[DeadLetter]) -> None:
    """Mark letters as dealt with."""
    client.publish(*(replace(letter, dismissed_at=datetime.now(UTC)) for letter in letters))


def replay_answers(client: Client, plan_id: str, version: str) -> int:
    """Submit the plan's requests whose latest answer came from a plan version or rule set that starts so."""
    latest: dict[object, datetime] = {}
    affected: dict[object, Request] = {}
    with client.tail(Topic.rationales, Topic.escalations) as tail:
        for answer in tail.drain(_mentioning(plan_id)):
            name = answer.request.sender, answer.request.request_id
            made_by = answer.versions.plan, answer.versions.rule_set
            if answer.request.plan_id == plan_id and answer.answered_at >= latest.get(name, answer.answered_at):
                latest[name] = answer.answered_at
                affected.pop(name, None)
                if any(each.startswith(version) for each in made_by):
                    affected[name] = answer.request
    return client.submit(affected.values())


def replay_escalations(client: Client, plan_id: str, *, again: bool = False) -> int:
    """Submit the plan's requests that were escalated for want of it or its rules, since the last replay."""
    group = f"replay-{digest(plan_id)}"
    with client.tail(Topic.escalations, start="beginning" if again else "committed", group=group) as tail:
        requests = {
            (each.request.sender, each.request.request_id): each.request
            for each in tail.drain(_mentioning(plan_id))
            if each.request.plan_id == plan_id and each.finding.reason in _FOR_WANT_OF_A_PLAN
        }
        count = client.submit(requests.values())
        tail.commit()
    return count


def _mentioning(plan_id: str) -> Wanted:
    """Whether an answer may be of this plan, for far less than the cost of decoding it."""
    encoded = codec.string(plan_id)
    return lambda record: encoded in (record.value() or b"")
