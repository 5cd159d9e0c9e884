"""Service lines read each second, beside what a Python programmer would otherwise use.

    python benchmarks/intake.py

Every reader turns the same invented file into typed service lines, in a fresh process. The time is CPU time, the best
of three, without imports. It needs openpyxl, x12sdk and fhir.resources.
"""

import csv
import hashlib
import importlib
import json
import os
import random
import resource
from concurrent.futures import ProcessPoolExecutor
from datetime import date, timedelta
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

COLUMNS = [
    "code",
    "modifiers",
    "description",
    "units",
    "service_date",
    "place_of_service",
    "diagnoses",
    "age",
    "claim_line",
]
LINES_A_CLAIM = 4
X12_HEAD = (
    "ISA*00*          *00*          *ZZ*CLINIC         *ZZ*PAYER          *260401*0900*^*00501*000000001*0*T*:~"
    "GS*HC*CLINIC*PAYER*20260401*0900*1*X*005010X222A2~"
)
X12_PARTIES = (
    "ST*837*0001*005010X222A2~BHT*0019*00*B1*20260401*0900*CH~NM1*41*2*CLINIC*****46*1000~PER*IC*DESK*TE*5550100000~"
    "NM1*40*2*PAYER*****46*2000~HL*1**20*1~NM1*85*2*CLINIC*****XX*1000000004~N3*1 ELM ST~N4*TOWN*OH*430010000~"
    "REF*EI*100000000~HL*2*1*22*0~SBR*P*18*******CI~NM1*IL*1*ROE*ODA****MI*ZX9910044~N3*2 OAK ST~N4*TOWN*OH*43001~"
    "DMG*D8*19700615*F~NM1*PR*2*PAYER*****PI*2000~"
)


def invent(count):
    """Lines drawn from 3,000 codes, 2,000 diagnoses and a year of dates."""
    draw = random.Random(0).randrange
    for number in range(count):
        code, day = 20000 + draw(3000), date(2026, 1, 1) + timedelta(draw(365))
        values = [
            str(code),
            ["", "RT", "25"][draw(3)],
            f"A service known as number {code}",
            1 + draw(4),
            str(day),
            "11",
        ]
        yield [*values, f"M{draw(2000):04}", draw(90), f"C{number}"]


def claims(count):
    lines = list(invent(count))
    return (lines[at : at + LINES_A_CLAIM] for at in range(0, count, LINES_A_CLAIM))


def write_csv(path, count):
    with path.open("w", newline="") as file:
        csv.writer(file).writerow(COLUMNS)
        csv.writer(file).writerows(invent(count))


def write_jsonl(path, count):
    with path.open("w") as file:
        file.writelines(json.dumps(dict(zip(COLUMNS, line, strict=True))) + "\n" for line in invent(count))


def write_xlsx(path, count):
    import openpyxl

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in (COLUMNS, *invent(count)):
        sheet.append(row)
    book.save(path)


def write_x12(path, count):
    with path.open("w") as file:
        file.write(X12_HEAD)
        for lines in claims(count):
            body = f"{X12_PARTIES}CLM*{lines[0][8]}*{10 * len(lines)}***11:B:1*Y*A*Y*Y~HI*ABK:{lines[0][6]}~"
            for at, (code, _, _, units, day, *_) in enumerate(lines, 1):
                body += f"LX*{at}~SV1*HC:{code}:RT*10*UN*{units}***1~DTP*472*D8*{day.replace('-', '')}~"
            file.write(f"{body}SE*{body.count('~') + 1}*0001~")
        file.write("GE*1*1~IEA*1*000000001~")


def write_fhir(path, count):
    def concept(system, code):
        return {"coding": [{"system": system, "code": code}]}

    def claim(lines):
        items = [
            {
                "sequence": at,
                "productOrService": concept("http://www.ama-assn.org/go/cpt", code),
                "quantity": {"value": units},
                "servicedDate": day,
            }
            for at, (code, _, _, units, day, *_) in enumerate(lines, 1)
        ]
        diagnosis = concept("http://hl7.org/fhir/sid/icd-10-cm", lines[0][6])
        return {
            "resourceType": "Claim",
            "id": lines[0][8],
            "status": "active",
            "use": "claim",
            "created": "2026-04-01",
            "type": concept("http://terminology.hl7.org/CodeSystem/claim-type", "professional"),
            "priority": concept("http://terminology.hl7.org/CodeSystem/processpriority", "normal"),
            "patient": {"reference": "Patient/1"},
            "provider": {"reference": "Organization/1"},
            "insurance": [{"sequence": 1, "focal": True, "coverage": {"reference": "Coverage/1"}}],
            "diagnosis": [{"sequence": 1, "diagnosisCodeableConcept": diagnosis}],
            "item": items,
        }

    with path.open("w") as file:
        file.writelines(json.dumps(claim(lines)) + "\n" for lines in claims(count))


def ours():
    for reader in ("tables.delimited", "tables.workbooks", "records", "fhir.messages", "x12.transactions"):
        importlib.import_module(f"covertrace.intake.{reader}")  # Imports are not timed.
    from covertrace.intake.files import read_requests

    return lambda path: (row.code for row in read_requests(path, "gold"))


def pydantic_lines(rows):
    """The usual hand-written loader: a model for each row, and a digest for its id. It takes only clean files."""
    from pydantic import BaseModel, Field

    class Line(BaseModel):
        code: str = Field(pattern=r"^(\d{4}[\dAFMTU]|[A-Z]\d{4})$")
        modifiers: str | None = Field(pattern=r"^(\w\w ?)*$")
        description: str
        units: float
        service_date: date
        place_of_service: str = Field(pattern=r"^\d\d$")
        diagnoses: str = Field(pattern=r"^([A-Z]\d[\w.]+ ?)*$")
        age: int
        claim_line: str

    def read(path):
        for number, row in enumerate(rows(path)):
            line = Line.model_validate_json(row) if isinstance(row, str) else Line.model_validate(row)
            yield line, hashlib.sha256(f"{number}{line.model_dump_json()}".encode()).hexdigest()

    return read


def csv_and_pydantic():
    return pydantic_lines(lambda path: csv.DictReader(path.open()))


def jsonl_and_pydantic():
    return pydantic_lines(Path.open)


def openpyxl_and_pydantic():
    import openpyxl

    def rows(path):
        sheet = openpyxl.load_workbook(path, read_only=True).active
        return (dict(zip(COLUMNS, row, strict=True)) for row in sheet.iter_rows(min_row=2, values_only=True))

    return pydantic_lines(rows)


def x12sdk():
    from x12sdk.io import X12ModelReader

    def read(path):
        with X12ModelReader(str(path)) as reader:
            for model in reader.models():
                yield from model.loop_2000a[0].loop_2000b[0].loop_2300[0].loop_2400

    return read


def fhir_resources():
    from fhir.resources.R4B.claim import Claim

    return lambda path: (item for line in path.open() for item in Claim.model_validate_json(line).item)


CASES = [
    ("CSV", write_csv, 100_000, csv_and_pydantic, "csv and pydantic"),
    ("JSON Lines", write_jsonl, 100_000, jsonl_and_pydantic, "pydantic"),
    ("XLSX", write_xlsx, 20_000, openpyxl_and_pydantic, "openpyxl and pydantic"),
    ("X12 837P", write_x12, 8_000, x12sdk, "x12sdk"),
    ("FHIR Claims", write_fhir, 8_000, fhir_resources, "fhir.resources"),
]


def timed(reader, path, count):
    read = reader()
    start, _ = used()
    assert sum(1 for _ in read(path)) == count
    end, memory = used()
    return count / (end - start), memory


def used():
    """CPU seconds and peak MB, with those of the process that unpacks a workbook."""
    both = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    return sum(each.ru_utime + each.ru_stime for each in both), sum(each.ru_maxrss for each in both) / 1024


def apart(work, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def main():
    print("| Format | Lines | covertrace, lines/s | Peak MB | Peer | Peer, lines/s | Ratio |\n" + "|---" * 7 + "|")
    with TemporaryDirectory() as folder:
        path = Path(folder, "lines.xlsx")  # Only openpyxl minds the suffix.
        for name, write, count, peer, peer_name in CASES:
            apart(write, path, count)
            runs = [[apart(timed, reader, path, count) for reader in (ours, peer)] for _ in range(3)]
            (speed, memory), (peer_speed, _) = map(max, zip(*runs, strict=True))
            figures = f"{speed:,.0f} | {memory:.0f} | {peer_name} | {peer_speed:,.0f} | {speed / peer_speed:.1f}"
            print(f"| {name} | {count:,} | {figures} |", flush=True)
        apart(write_csv, path, 1_000_000)
        speed, memory = apart(timed, ours, path, 1_000_000)
        print(f"| CSV | 1,000,000 | {speed:,.0f} | {memory:.0f} | | | |")
    print(f"\nLoad average {os.getloadavg()[0]:.1f}.")


if __name__ == "__main__":
    main()
