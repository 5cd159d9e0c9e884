"""The scorer as a process, with the retriever that needs no model: `python -m tests.streams.worker`."""

from covertrace.streams.agents import process
from covertrace.streams.settings import Settings
from tests.streams.fakes import OverlapRetriever
from tests.streams.fixtures import scorer_with

process.run(Settings(), "scorer", scorer_with(OverlapRetriever()))
