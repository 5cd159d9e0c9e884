"""The rule builder as a Faust app. Builds run on threads, so the event loop keeps its place in the group."""

import asyncio
import logging
import threading
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

import faust

from covertrace.models.home import home
from covertrace.schemas import codec
from covertrace.schemas.base import InputError
from covertrace.schemas.catalog import PlanVersion, RuleSetVersion
from covertrace.schemas.requests import Gap
from covertrace.schemas.reviews import Correction, SignOff
from covertrace.streams import metrics
from covertrace.streams.agents.builder import Builder
from covertrace.streams.agents.faust_connection import connection_options
from covertrace.streams.agents.faust_mends import group_failure, mend
from covertrace.streams.client import Client
from covertrace.streams.errors import Unavailable
from covertrace.streams.kafka.stages import dead_letter
from covertrace.streams.topics import Topic

T = TypeVar("T")
GROUP = "builder"

log = logging.getLogger(__name__)

_GAPS_AT_ONCE = 500
_LEAVE_SECONDS = 5
_RENEW_SECONDS = 1


class _Consumed:
    """A Faust message with confluent-kafka's accessors."""

    def __init__(self, message: Any) -> None:
        self._message = message

    def __getattr__(self, name: str) -> Any:
        return lambda: getattr(self._message, name)


class BuilderApp:
    """Consumes plans, corrections and sign-offs, and with the LLM builder gaps too."""

    def __init__(self, client: Client, builder: Builder, stop: threading.Event) -> None:
        self.topics = [Topic.plans, Topic.corrections, Topic.sign_offs]
        self.topics += [Topic.gaps] if client.settings.builder == "llm" else []
        self.joined = False
        self._client, self._builder, self._stop = client, builder, stop
        self._failure: BaseException | None = None
        self._busy = 0
        for topic in (*self.topics, Topic.builder_table):
            client.cluster.partitions(topic)

    def run(self) -> None:
        """Work until told to stop. A build that does not end in the drain time is done again at the next start."""
        asyncio.new_event_loop().run_until_complete(self._serve())  # asyncio.run would wait for what Faust leaves.
        if self._failure:
            raise self._failure

    async def _serve(self) -> None:
        app = self._app()
        starting = asyncio.ensure_future(app.start())
        renewing = asyncio.ensure_future(self._renew(app))
        while not self._stop.is_set():
            if cause := app.crash_reason or group_failure(app) or (starting.done() and starting.exception()):
                self._failure = Unavailable(f"the builder's Kafka client failed: {cause!r}")
                break
            self.joined = starting.done() and not app.rebalancing
            await asyncio.sleep(0.1)
        self._stop.set()
        while self._busy:
            await asyncio.sleep(0.1)
        renewing.cancel()
        with suppress(TimeoutError):  # With the broker gone, Faust would keep trying.
            async with asyncio.timeout(_LEAVE_SECONDS):
                if self.joined and not self._failure:
                    await app.consumer.commit()
                await app.stop()

    def _app(self) -> Any:
        names = self._client.cluster.names
        app = faust.App(
            self._client.cluster.group(GROUP),
            **connection_options(self._client.settings),
            broker_client_id="covertrace-builder",
            broker_commit_interval=1.0,
            datadir=home("faust"),
            key_serializer="raw",
            value_serializer="raw",
            stream_processing_timeout=86_400,
            stream_wait_empty=False,
            table_standby_replicas=0,
            topic_allow_declare=False,
            topic_disable_leader=True,
            topic_partitions=1,
            web_enabled=False,
            loop=asyncio.get_running_loop(),
        )
        mend(app)
        changelog = app.topic(names[Topic.builder_table], partitions=1, acks=False)
        self._table = app.Table("built", key_type=bytes, value_type=bytes, partitions=1, changelog_topic=changelog)
        self._agent(app, Topic.plans, self._plan)
        self._agent(app, Topic.corrections, self._correction)
        self._agent(app, Topic.sign_offs, self._sign_off)
        if Topic.gaps in self.topics:
            app.agent(app.topic(names[Topic.gaps]), name="gaps")(self._gaps)
        return app

    def _agent(self, app: Any, topic: Topic, handle: Callable[[bytes], Awaitable[None]]) -> None:
        async def agent(stream: Any) -> None:
            # Left to itself, Faust acknowledges an event even when its agent fails or is cancelled.
            async for event in stream.noack().events():
                if await self._guarded(self._handle(event.message, handle)):
                    event.ack()
                    metrics.records.labels(topic).inc()

        app.agent(app.topic(self._client.cluster.names[topic]), name=str(topic))(agent)

    async def _handle(self, message: Any, handle: Callable[[bytes], Awaitable[None]]) -> None:
        try:
            await handle(message.value)
        except Unavailable:
            raise
        except InputError as error:
            await self._blocking(self._client.publish, dead_letter(_Consumed(message), "builder", error))

    async def _plan(self, value: bytes) -> None:
        entry = await self._blocking(self._client.wire.decode, value, PlanVersion)
        key = self._builder.key(entry).encode()
        cached = codec.decode(self._table[key], RuleSetVersion) if key in self._table else None
        if (built := await self._blocking(self._builder.on_plan, entry, cached)) and not cached:
            self._table[key] = codec.encode(built)

    async def _correction(self, value: bytes) -> None:
        correction = await self._blocking(self._client.wire.decode, value, Correction)
        await self._blocking(self._builder.on_correction, correction)

    async def _sign_off(self, value: bytes) -> None:
        await self._blocking(self._builder.on_sign_off, await self._blocking(self._client.wire.decode, value, SignOff))

    async def _renew(self, app: Any) -> None:
        """Rebuild stale rules. That falls to the builder which reads the plans, and not to a standby."""
        plans = self._client.cluster.names[Topic.plans]
        while True:
            for entry in self._builder.unchecked():
                if self.joined and any(each.topic == plans for each in app.assignor.assigned_actives()):
                    await self._guarded(self._blocking(self._builder.renew, entry))
            await asyncio.sleep(_RENEW_SECONDS)

    async def _gaps(self, stream: Any) -> None:
        async for values in stream.take(_GAPS_AT_ONCE, within=self._client.settings.gap_seconds):
            await self._guarded(self._blocking(self._fill, values))
            metrics.records.labels(Topic.gaps).inc(len(values))

    def _fill(self, values: list[bytes]) -> None:
        gaps = []
        for value in values:
            try:
                gaps.append(self._client.wire.decode(value, Gap))
            except codec.BadRecord as error:
                log.warning("skipped a record", extra={"topic": Topic.gaps, "fault": error.fault})
        self._builder.on_gaps(gaps)

    async def _guarded(self, work: Coroutine[Any, Any, None]) -> bool:
        """Whether the work was done. A failure stops the process, where Faust would skip the event and go on."""
        if self._stop.is_set():
            work.close()
            return False
        self._busy += 1
        try:
            await work
        except Exception as error:
            if not self._stop.is_set():
                self._failure = error
            self._stop.set()
            return False
        finally:
            self._busy -= 1
        return True

    async def _blocking(self, work: Callable[..., T], *arguments: Any) -> T:
        """Run on a thread, and again for as long as the broker or registry is unavailable."""
        while True:
            try:
                return await asyncio.to_thread(work, *arguments)
            except Unavailable as error:
                if self._stop.is_set():
                    raise
                metrics.retries.inc()
                log.warning("will try again", extra={"error": str(error)})
                await asyncio.sleep(1)
