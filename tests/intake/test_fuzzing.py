"""Seeded random input for the parsers. Each gives a usable result or an InputError, and never crashes."""

import csv
import io
import json
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from covertrace.intake.files import BadRow
from covertrace.models.claims.limits import amounts_in
from covertrace.plans.manifest import COLUMNS, read_manifest
from covertrace.results.files import results_file
from covertrace.schemas.answers import Finding, Versions, answer
from covertrace.schemas.base import InputError
from covertrace.streams.validation import checked
from tests.intake.samples import CLAIM, MEMBER, PATIENT, PROFESSIONAL, bundle, damaged, order, read, workbook, x12

CSV = 'code,description,units,date,dx,age\n27447-RT,"Knee, total",1,3/4/2026,M17.11,67\nJ0585,Toxin,2,,,\n'
JSON_LINES = '{"code": "27447", "modifiers": ["RT"], "request_id": "a"}\n{"code": "00170", "facts": {"cosmetic": 0}}\n'
STAY = f"""{MEMBER} CLM*C78*900***11:A:1 HI*DR:470*BBR:0SRC0J9 NTE*ADD*FACTS:cosmetic=no
    LX*1 SV2*0120**800*DA*2 HSD*VS*1*DA*3*7*21 LX*2 SV2*0360*HC:27447*100*UN*1 NTE*ADD*FACTS:units_used=18"""
SAMPLES = {
    "csv": CSV.encode(),
    "utf-16": CSV.encode("utf-16"),
    "jsonl": JSON_LINES.encode(),
    "837P": x12(PROFESSIONAL).encode(),
    "837I": x12(STAY).encode(),
    "xlsx": workbook(S=[["code"], ["27447"]]),
}
HEADINGS = "code,cpt 2,procedure code,code type,type,rev code,drg,pcs code,claim,line,request id,facts,units used,plan"
CELLS = (
    ",,,~,27447,27447-RT,j0585,170,470,0120,0001,0SRC0J9,CPT,DRG,ICD-10,RC,CDM,A,B,1,²,٤٧٠,1e999,cosmetic=no,gold,Total,"
    'code,=1+1,say "no",two\nlines'
)
LIMIT_WORDS = (
    "20 $1,500.50 0 999999999999 twenty twenty-five (20) once twice per every a in any calendar year months lifetime "
    "visits days hours annual up to age copay % / - . ; İ ² ٤"
)


def assert_usable_or_refused(content):
    with suppress(InputError):
        requests = read(content).requests
        try:
            assert [checked(request) for request in requests] == requests
        except InputError as error:
            pytest.fail(f"the stream would refuse a request: {error}")


def damage(sample, data):
    noise = st.binary(max_size=4) | st.text('",*~:\n\r\0²0-', max_size=4).map(str.encode)
    for _ in range(data.draw(st.integers(1, 4))):
        at = data.draw(st.integers(0, len(sample)))
        sample = sample[:at] + data.draw(noise) + sample[at + data.draw(st.integers(0, 4)) :]
    return sample


@pytest.mark.parametrize("form", SAMPLES)
@given(data=st.data())
def test_damaged_bytes(form, data):
    assert_usable_or_refused(damage(SAMPLES[form], data))


@given(damaged(bundle(CLAIM, PATIENT, order())))
def test_misshapen_fhir(message):
    assert_usable_or_refused(json.dumps(message))


@st.composite
def tables(draw):
    """CSV with any mix of columns for codes, whose first column numbers its rows."""
    headings = draw(st.lists(st.sampled_from(HEADINGS.split(",")), min_size=1, max_size=6))
    row = st.lists(st.sampled_from(CELLS.split(",")), min_size=len(headings), max_size=len(headings))
    rows = [[f"row {number}", *cells] for number, cells in enumerate(draw(st.lists(row, min_size=1, max_size=6)))]
    csv.writer(text := io.StringIO()).writerows([["mine", *headings], *rows])
    return text.getvalue(), [row[0] for row in rows]


def echo(request):
    return answer(request, Versions(), Finding(indication="covered", summary=request.code), datetime.now(UTC))


@settings(max_examples=300)
@given(tables())
def test_any_table_comes_back_with_every_row_and_each_answer_beside_its_own(table):
    text, numbers = table
    try:
        found = read(text)
    except InputError:
        return
    assert_usable_or_refused(text)
    rows = list(csv.reader(io.StringIO(results_file(text.encode(), "gold", echo, "csv").decode("utf-8-sig"))))
    assert list(dict.fromkeys(row[0] for row in rows if row[0].startswith("row "))) == numbers
    headings = next(row for row in rows if "covertrace_code" in row)
    ours = [dict(zip(headings, row, strict=False)) for row in rows if row is not headings]
    answered = [row for row in ours if row.get("covertrace_indication")]
    assert [row["covertrace_summary"] for row in answered] == [request.code for request in found.requests]
    assert all(row["covertrace_code"].startswith(row["covertrace_summary"]) for row in answered)
    refused = [row for row in ours if row.get("covertrace_note", "").startswith("not read")]
    assert len(refused) == sum(isinstance(row, BadRow) for row in found.rows)


@given(st.lists(st.sampled_from(LIMIT_WORDS.split()), max_size=12), st.sampled_from([" ", "", "-"]))
def test_an_amount_is_always_the_limits_own_words(words, gap):
    text = gap.join(words)
    assert all(limit.number > 0 and limit.words in text for limit in amounts_in(text))


@given(data=st.data())
def test_a_damaged_manifest(tmp_path_factory, data):
    path = tmp_path_factory.getbasetemp() / "manifest.csv"
    path.write_bytes(damage(f"{','.join(COLUMNS)}\ngold,a.pdf,,1-9,2026-01-01,31/12/2026,b|c,\n".encode(), data))
    with suppress(InputError):
        assert all(isinstance(job, InputError) or (job.plan_id and job.files) for _, job, _ in read_manifest(path))
