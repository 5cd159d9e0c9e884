import csv
import subprocess
import sys
from io import BufferedReader, RawIOBase
from itertools import islice

import pytest

from covertrace.cli.service_lines import ServiceLines
from covertrace.intake.files import read_stream
from covertrace.schemas.base import InputError
from tests.intake.samples import read, x12


def test_the_shared_claims_give_their_listed_codes(shared):
    with (shared / "claims/SOURCES.tsv").open() as listing:
        sources = list(csv.DictReader(listing, delimiter="\t", quoting=csv.QUOTE_NONE))
    assert sources
    for source in sources:
        content = (shared / "claims" / source["file"]).read_bytes()
        if source["codes"] == "none":
            with pytest.raises(InputError, match="no service line with a CPT or HCPCS code"):
                read(content)
            continue
        found, listed = read(content), source["codes"].upper().split()
        invalid = [code for line in listed if len(code := line.partition(":")[0]) != 5]
        assert found.codes == [line for line in listed if line.partition(":")[0] not in invalid], source["file"]
        assert all(code in bad for code, bad in zip(invalid, found.bad, strict=True))


class Endless(RawIOBase):
    def __init__(self, start, repeated):
        self.pending, self.repeated = start.encode(), repeated.encode()

    def readable(self):
        return True

    def readinto(self, buffer):
        self.pending += self.repeated * 100 * (len(self.pending) < len(buffer))
        size = min(len(buffer), len(self.pending))
        buffer[:size], self.pending = self.pending[:size], self.pending[size:]
        return size


@pytest.mark.parametrize(
    ("start", "repeated"),
    [("code\n", "27447\n"), ("", '{"code": "27447"}\n'), (x12("").partition("SE*")[0], "LX*1~SV1*HC:27447~")],
    ids=["csv", "jsonl", "x12"],
)
def test_large_files_stream(start, repeated):
    rows = islice(read_stream(BufferedReader(Endless(start, repeated)), "gold"), 5000)
    assert {row.code for row in rows} == {"27447"}


def test_a_csv_loads_no_other_formats_library(tmp_path):
    (tmp_path / "codes.csv").write_text("code,date\n27447-RT,3/4/2026\n")
    script = "import sys, pathlib; from covertrace.cli.service_lines import ServiceLines"
    script += "; list(ServiceLines(pathlib.Path('codes.csv'), 'p'))"
    loaded = subprocess.check_output([sys.executable, "-c", f"{script}; print(*sys.modules)"], cwd=tmp_path, text=True)
    assert not {"python_calamine", "covertrace.intake.fhir", "confluent_kafka", "pydantic", "numpy"} & {*loaded.split()}


def test_a_command_reports_bad_rows_and_fails_at_the_end(tmp_path, capsys):
    (path := tmp_path / "codes.csv").write_text("code,age\n170,\n" + "27447,old\n" * 60)
    lines = ServiceLines(path, "gold")
    assert len(list(lines)) == 60
    with pytest.raises(InputError, match="1 of 61 lines"):
        lines.finish()
    said = capsys.readouterr().err.splitlines()
    assert said[0].startswith(f"{path}, line 2: ")
    assert (len(said), said[-1]) == (52, f"{path}: 10 more notes are not shown")


def test_notices_alone_are_no_failure(tmp_path, capsys):
    (path := tmp_path / "codes.txt").write_text("27447\n")
    lines = ServiceLines(path, "gold")
    assert [request.code for request in lines] == ["27447"]
    lines.finish()
    assert "note:" in capsys.readouterr().err


@pytest.mark.parametrize(("name", "cause"), [("absent.csv", "No such file"), (".", "Is a directory")])
def test_a_command_learns_of_a_bad_file_at_once(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        ServiceLines(tmp_path / name, "gold")
