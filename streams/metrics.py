"""The one list of metrics. Every label takes a few fixed values: never a plan, a code or a request."""

from typing import Literal, TypeVar

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    disable_created_metrics,
)
from prometheus_client.metrics import MetricWrapperBase

Agent = Literal["scorer", "inference", "builder"]
M = TypeVar("M", bound=MetricWrapperBase)

AGENTS: tuple[Agent, ...] = ("scorer", "inference", "builder")
METRICS: list[tuple[MetricWrapperBase, tuple[Agent, ...]]] = []

_REQUEST_PATH: tuple[Agent, ...] = ("scorer", "inference")
_SECONDS = (0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 30, 120, 900)
_SIZES = (1, 3, 10, 30, 100, 300, 1000)


def _of(agents: tuple[Agent, ...], kind: type[M], name: str, meaning: str, *labels: str, **options: object) -> M:
    metric = kind(f"covertrace_{name}", meaning, labels, registry=None, **options)  # type: ignore[arg-type]
    METRICS.append((metric, agents))
    return metric


ready = _of(AGENTS, Gauge, "ready", "1 once the agent has loaded its model and rules and joined its groups.")
records = _of(AGENTS, Counter, "records_total", "Records handled.", "topic")
lag = _of(AGENTS, Gauge, "consumer_lag_records", "Records that the agent's whole group has not committed.", "topic")
broker_up = _of(AGENTS, Gauge, "broker_up", "1 if the broker answered when last asked for the lag.")
dead_letters = _of(AGENTS, Counter, "dead_letters_total", "Records sent to the dead-letter topic.", "fault")
retries = _of(AGENTS, Counter, "retries_total", "Tries put off because the registry or broker was unavailable.")

batch_size = _of(_REQUEST_PATH, Histogram, "batch_size_records", "Records in a batch.", "topic", buckets=_SIZES)
stage_seconds = _of(
    _REQUEST_PATH, Histogram, "stage_duration_seconds", "Time to handle a batch.", "topic", buckets=_SECONDS
)
paused = _of(_REQUEST_PATH, Gauge, "intake_paused", "1 while slow work keeps intake paused.", "topic")
commit_failures = _of(_REQUEST_PATH, Counter, "commit_failures_total", "Offset commits that the broker refused.")
cache = _of(_REQUEST_PATH, Counter, "cache_lookups_total", "Look-ups of an encoded ranking or finding.", "result")
cache_hits, cache_misses = cache.labels("hit"), cache.labels("miss")

model_pairs = _of(("scorer",), Counter, "model_pairs_total", "Query and passage pairs that the model scored.")
rankings = _of(("scorer",), Counter, "rankings_total", "Rankings that this scorer has made.", "need")
gpu_memory = _of(("scorer",), Gauge, "gpu_memory_bytes", "GPU memory that torch has reserved; 0 on a CPU.")

answers = _of(("inference",), Counter, "answers_total", "Answers sent.", "indication", "reason")
end_to_end = _of(
    ("inference",), Histogram, "end_to_end_seconds", "From a request's submitted_at to its answer.", buckets=_SECONDS
)
oldest_waiting = _of(
    ("inference",), Gauge, "oldest_waiting_age_seconds", "Age of the oldest request waiting for its plan or rules."
)
rule_set_age = _of(("inference",), Gauge, "rule_set_age_seconds", "Age of the oldest rule set that is answering.")
plan_versions = _of(("inference",), Gauge, "plan_versions", "Plan versions in the catalog.", "status")

builds = _of(("builder",), Counter, "builds_total", "Builds that have ended.", "cause", "state")
build_seconds = _of(("builder",), Histogram, "build_duration_seconds", "Time to build a rule set.", buckets=_SECONDS)
llm_tokens = _of(("builder",), Counter, "llm_tokens_total", "Tokens sent to and from the LLM.", "direction")
llm_dollars = _of(("builder",), Counter, "llm_cost_dollars_total", "What the LLM has cost, in US dollars.")


def registry_of(agent: Agent) -> CollectorRegistry:
    """What one agent's /metrics shows: its own metrics, and its process's memory and CPU time."""
    disable_created_metrics()  # type: ignore[no-untyped-call]
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    for metric, agents in METRICS:
        if agent in agents:
            registry.register(metric)
    return registry
