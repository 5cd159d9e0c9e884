"""The compiled engine, experta and the exported module fire the same rules."""

import collections
import json
import subprocess
import sys

from hypothesis import given
from hypothesis import strategies as st

from covertrace.models.rules.decide.engine import load_engine
from covertrace.models.rules.inspect.export import export
from covertrace.schemas.rules import CodeRange, Condition, Rule
from tests.rules.typed import TypedPlan

NAMES = st.sampled_from([f"is_{letter}" for letter in "abcdef"])
CODES = st.sampled_from(["00170", "0075T", "1036F", "15823", "19999", "27447", "A4253", "E0601"])
RANGES = st.sampled_from(
    [CodeRange(first=first, last=last) for first, last in [("10000", "19999"), ("0001T", "0999T"), ("A0000", "E9999")]]
)
CONDITIONS = st.one_of(
    st.builds(Condition, attributes=st.lists(NAMES, min_size=1, max_size=3).map(tuple)),
    st.builds(Condition, attributes=st.lists(NAMES, max_size=2).map(tuple), codes=RANGES),
)
RULES = st.lists(CONDITIONS, max_size=3).map(
    lambda when: Rule(id="", name="", effect="cover", provision_id="", start=0, end=1, when=tuple(when))
)


@given(st.lists(RULES, max_size=6), st.lists(st.tuples(CODES, st.sets(NAMES)), min_size=1, max_size=3))
def test_the_engines_agree(rules, subjects):
    compiled, experta = load_engine("compiled", rules), load_engine("experta", rules)
    for code, attributes in subjects:
        assert compiled.fire(code, attributes) == experta.fire(code, attributes)


def test_experta_leaves_collections_as_it_found_it():
    load_engine("experta", [])
    assert not hasattr(collections, "Mapping")


def test_the_exported_module_runs_alone_and_keeps_plan_text_as_text(tmp_path):
    hostile = 'Acupuncture """); raise SystemExit(3) # \\ and codes 97110-97140.'
    plan = TypedPlan(f"## Care\nWe cover surgery. {{G surgery}}\n## Exclusions\n- {hostile} {{X acupuncture}}")
    module = tmp_path / "rules.py"
    module.write_text(export(plan.plan, plan.rule_set, plan.vocabulary), encoding="utf-8")
    assert "covertrace." not in module.read_text(encoding="utf-8").partition("import collections")[2]
    engine = load_engine("compiled", plan.rule_set.rules)
    for code in ("97810", "97112", "27447"):
        attributes = list(plan.vocabulary.profile(code).true)
        done = subprocess.run([sys.executable, module, code, *attributes], capture_output=True, check=True)
        expected = dict.fromkeys(plan.rule_set.rules[position].id for position, _ in engine.fire(code, attributes))
        assert [json.loads(line)["id"] for line in done.stdout.splitlines()] == list(expected) != []
