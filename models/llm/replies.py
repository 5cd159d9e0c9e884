"""A chat completion, from a server or from a batch file, and the faults that make one unusable."""

import msgspec

from covertrace.models.llm.errors import Unusable, parse
from covertrace.models.llm.prompts import tokens
from covertrace.models.llm.prompts.questions import Question
from covertrace.models.llm.settings import PREFIX


class _Message(msgspec.Struct, frozen=True):
    content: str | None = None
    refusal: str | None = None


class _Choice(msgspec.Struct):
    message: _Message = _Message()
    finish_reason: str | None = None


class _Usage(msgspec.Struct):
    prompt_tokens: int
    completion_tokens: int


class Reply(msgspec.Struct):
    """Usage is required: without it, neither a cut prompt nor the cost could be known."""

    choices: list[_Choice]
    usage: _Usage

    def content(self, question: Question) -> str:
        """The answer, if it is a whole one to the whole question."""
        if not self.choices:
            raise Unusable("the reply holds no answer")
        choice, sent = self.choices[0], tokens.fewest(question.system + question.text)
        if choice.message.refusal or choice.finish_reason == "content_filter":
            raise Unusable("the model refused to answer")
        if choice.finish_reason == "length":
            raise Unusable(f"the answer, with any reasoning, was truncated at {PREFIX}OUTPUT_TOKENS")
        if self.usage.prompt_tokens < sent:
            raise Unusable(
                f"the server cut the prompt, reading {self.usage.prompt_tokens:,} tokens of at least {sent:,}; "
                f"give it a longer context or lower {PREFIX}PROMPT_TOKENS"
            )
        return choice.message.content or ""


def decode(body: bytes) -> Reply:
    return parse(body, Reply, "the reply is not a chat completion")
