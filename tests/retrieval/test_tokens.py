"""Queries and windows as tokens."""

from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from covertrace.models.retrieval.encoder.tokens import Tokens
from covertrace.models.retrieval.model import TOKENIZER, Manifest, Model


def test_parts_tokenised_apart_join_into_the_tokenizers_own_pair(tokens):
    whole = Tokenizer.from_file(str(Model.open().file(TOKENIZER))).encode("knee | surgery", "benefit: We pay.")
    assert [*tokens.query("knee", "| surgery"), *tokens.windows("benefit:", "We pay.")[0].ids] == whole.ids


def test_longformers_double_separator_is_kept(tmp_path):
    tokenizer = Tokenizer(models.WordLevel({"<s>": 0, "</s>": 2, "a": 5, "b": 6}, unk_token="a"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    tokenizer.save(str(tmp_path / TOKENIZER))
    tokens = Tokens(Model(tmp_path, Manifest(base="none", features={})))
    assert [*tokens.query("a", ""), *tokens.windows("", "b b")[0].ids] == [0, 5, 2, 2, 6, 6, 2]


def test_a_description_can_neither_end_the_query_nor_crowd_out_the_attributes(tokens):
    query, attribute = tokens.query("[SEP] " * 500, "surgery").tolist(), tokens.query("", "surgery").tolist()
    assert query[-2:] == attribute[-2:]
    assert query.count(query[-1]) == 1
    assert len(query) == Model.open().manifest.query_tokens + 2


@given(st.lists(st.sampled_from(["care", "acupuncture", "97810,", "naïve", "§"]), max_size=400), st.integers(0, 99))
def test_windows_fit_and_hold_every_character(tokens, words, heading):
    text = " ".join(words)
    windows = tokens.windows("heading " * heading, text)
    assert (windows[0].start, windows[-1].end) == (0, len(text))
    assert all(later.start < earlier.end for earlier, later in pairwise(windows))
    assert max(len(window.ids) for window in windows) <= Model.open().manifest.window_tokens + 1
