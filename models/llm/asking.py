"""Asking a job's questions until each has an answer: a few at once, within a budget, and smaller on each attempt."""

import logging
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from typing import TYPE_CHECKING

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.llm import replies
from covertrace.models.llm.errors import BuildFailed, Unusable
from covertrace.models.llm.prompts.checking import Checked
from covertrace.models.llm.prompts.questions import Job, Question, Task
from covertrace.models.llm.settings import PREFIX, Settings
from covertrace.models.llm.store import Store
from covertrace.models.llm.usage import Budget, Usage

if TYPE_CHECKING:
    from covertrace.models.llm.client import Client

log = logging.getLogger(__name__)
ATTEMPTS = 4
OnProgress = Callable[[Task, int, int], None]


class Asker:
    """Keeps each answer as it comes, so that work which stops for any reason can go on from there."""

    def __init__(self, vocabulary: Vocabulary, settings: Settings, budget: Budget | None = None) -> None:
        self._vocabulary, self._settings, self._store = vocabulary, settings, Store()
        self._budget = budget or Budget(settings.max_dollars, f"{PREFIX}MAX_DOLLARS")
        self._stopped = threading.Event()
        self._fault = ""

    def finish(self, job: Job, on_progress: OnProgress | None = None) -> None:
        """Return with every answer in the store, or raise. If they are all there already, no server is needed.

        `on_progress` is told how many of an attempt's prompts are done, and how many there are.
        """
        for attempt in range(ATTEMPTS + 1):
            questions = job.questions(self._settings.prompt_tokens >> attempt)
            if not questions:
                return
            if attempt < ATTEMPTS:
                self._ask_all(questions, on_progress or (lambda *_: None))
        left = sum(len(question.items) for question in questions)
        raise BuildFailed(f"the LLM left {left:,} items unanswered after {ATTEMPTS} attempts: {self._fault}")

    def _ask_all(self, questions: Sequence[Question], on_progress: OnProgress) -> None:
        from covertrace.models.llm.client import Client

        with closing(Client(self._settings)) as client, ThreadPoolExecutor(self._settings.concurrency) as pool:
            try:
                on_progress(questions[0].task, 0, len(questions))
                calls = [pool.submit(self._try, client, question) for question in questions]
                for done, call in enumerate(as_completed(calls), 1):
                    call.result()
                    on_progress(questions[0].task, done, len(questions))
            except BaseException as error:
                self._stopped.set()
                if isinstance(error, KeyboardInterrupt):
                    log.warning("stopping once the prompts in flight, which are paid for, have their answers")
                raise

    def _try(self, client: "Client", question: Question) -> None:
        try:
            self._ask(client, question)
        except Unusable as fault:
            self._fault = str(fault)
            log.warning("discarded the answer to %s: %s", question.id, fault)
        except BuildFailed:
            self._stopped.set()
            raise

    def _ask(self, client: "Client", question: Question) -> None:
        with self._budget.hold(self._settings.dollars(question.input_tokens, self._settings.output_tokens)):
            if self._stopped.is_set():
                return
            reply = replies.decode(client.complete(question.body(self._settings)))
            counts = max(reply.usage.prompt_tokens, 0), max(reply.usage.completion_tokens, 0)
            self._budget.add(Usage(*counts, self._settings.dollars(*counts)))
        if faults := keep(question, reply, self._vocabulary, self._store):
            self._fault = faults
            log.warning("in the answer to %s: %s", question.id, faults)


def keep(question: Question, reply: replies.Reply, vocabulary: Vocabulary, store: Store) -> str:
    """Store what is usable in a reply, and say what was not."""
    checked = Checked(question, reply.content(question), vocabulary)
    for key, answer in checked.answers.items():
        store.put(key, answer)
    missing = [f"no answer for {', '.join(checked.unanswered[:20])}"] if checked.unanswered else []
    return "; ".join([*missing, *list(dict.fromkeys(checked.rejected))[:10]])
