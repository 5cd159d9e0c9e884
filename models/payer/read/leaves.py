"""Words made into a criterion, with whatever a request's age, diagnoses or place of service can settle of them."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from covertrace.models.clauses.ages import ages
from covertrace.models.documents.blocks import unmarked
from covertrace.models.documents.text import Text
from covertrace.models.payer.items import bare_words
from covertrace.models.payer.read.codes import diagnoses_in
from covertrace.models.payer.read.wording import product_lines
from covertrace.schemas.base import digest
from covertrace.schemas.payer import Criterion, Excerpt
from covertrace.schemas.rules import CodeRange

MOST_WORDS = 350
_CONDITIONS = {  # Each is met by these diagnoses, where a criterion names it and asks for nothing more.
    r"diabetes(?: mellitus)?": "E08-E13",
    r"type (?:2|ii) diabetes(?: mellitus)?": "E11",
    r"hypertension": "I10-I15",
    r"pulmonary hypertension": "I27.0 I27.2",
    r"hyperlipidemia|dyslipidemia": "E78.0-E78.5",
    r"coronary (?:artery|heart) disease": "I25.1 I25.7 I25.81",
    r"ischemic heart disease": "I20-I25",
    r"history of stroke": "Z86.73 I69",
    r"cardiac arrhythmias?": "I47-I49",
    r"obstructive sleep apnea": "G47.33",
    r"idiopathic intracranial hypertension": "G93.2",
    r"gastroesophageal reflux(?: disease)?": "K21",
    r"down syndrome": "Q90",
    r"chronic kidney disease": "N18",
    r"heart failure": "I50",
}
_BMI_CODES = {**{f"Z68{n}": (n, n + 0.9) for n in range(20, 40)}, "Z681": (0, 19.9), "Z6841": (40, 44.9)}
_BMI_CODES |= {"Z6842": (45, 49.9), "Z6843": (50, 59.9), "Z6844": (60, 69.9), "Z6845": (70, 200)}
_BMI = re.compile(
    r"(?:an? )?(?:bmi|body mass index)(?: of| is)? (?:(?:≥|>=|at least|greater than or equal to) ?(?P<least>\d\d)"
    r"|(?P<low>\d\d)(?:\.0)? ?(?:[-–]|to) ?(?P<high>\d\d(?:\.\d)?)|(?P<number>\d\d)(?: kg/m.)? or (?P<way>\w+))"
    r"(?: kg/m.)?(?: with)?"
)
_PLACES = {
    r"outpatient hospital|hospital outpatient": ("19", "22"),
    r"ambulatory surg\w+|\bASC\b": ("24",),
    r"\binpatient\b": ("21",),
    r"\boffice\b": ("11",),
    r"\b(?:in the|at) home\b|\bhome setting\b|^home$": ("12",),
    r"emergency (?:room|department)": ("23",),
}
_PLACE_NUMBERS = re.compile(r"(?:\bPOS|(?i:places? of service))\D{0,12}((?:\d\d\b[\s,;/]*(?:or |and )?)+)")
_BRACKETS = re.compile(r"\s*(?:\([^()]*\)|\[[^][]*\])")
_SIGNS = {"≥": "at least age", ">=": "at least age", ">": "over age", "≤": "through age", "<": "under age"}
_SIGNED_AGE = re.compile(
    r"\bage[sd]? (?:of |is )?(≥|>=|>|≤|<) ?(?=\d)|(≥|>=|>|≤|<) ?(?=\d+ years (?:of age|old))", re.I
)
_ONLY_AGE = re.compile(
    r"(?:\b(?:the|an?|individuals?|members?|patients?|persons?|adults?|is|are|must|be|age[sd]?|of|years?|old|older|younger"
    r"|or|and|over|under|above|at|least|than|between|to|through|less|for|only|when|if)\b|[\d\W])+",
    re.I,
)
_PAST_AGE = re.compile(r"\b(?:diagnos\w+|onset|relative|history|died|received|developed)\b", re.I)
_NEGATION = re.compile(r"\b(?:not|other than|outside|without|except)\b", re.I)


def excerpt(text: Text, heading: tuple[str, ...] = ()) -> Excerpt:
    """A quotation, cut to the length of one."""
    if len(text.value) > 2 * MOST_WORDS and len(words := text.value.split(" ")) > MOST_WORDS:
        text = text.cut(0, len(" ".join(words[:MOST_WORDS])))
    return Excerpt(text=text.value, boxes=text.boxes, heading=heading)


def criterion(text: Text, heading: tuple[str, ...] = (), context: str = "") -> Criterion:
    """The same words have the same fact wherever they stand, unless they mean nothing without their `context`."""
    words = bare_words(text.value).lower()
    return Criterion(fact=f"criterion_{digest(words, context)[:8]}", excerpt=excerpt(text, heading))


def unread(remark: Text, heading: tuple[str, ...]) -> Criterion:
    """Words that may limit a row or lift it. No request settles them: the reviewer is asked whether the row holds."""
    return replace(criterion(remark, heading), requirement=False)


def ages_in(value: str) -> tuple[int | None, int | None]:
    """The ages that some words ask of the member today."""
    if _PAST_AGE.search(value) or not re.search(r"\bage[sd]?\b|years old|\b(?:older|younger)\b", value, re.I):
        return None, None
    return ages(_SIGNED_AGE.sub(lambda found: f"{_SIGNS[found[1] or found[2]]} ", value))


def tested(leaf: Criterion, words: str) -> Criterion:
    """A policy's criterion, with the tests that its own `words` allow."""
    plain = bare_words(_BRACKETS.sub("", unmarked(words))).lower()
    choices = re.split(r",? or (?!older|younger|over|under|more|less|greater|higher|equal|above)", plain)
    youngest, oldest = ages_in(plain)
    if youngest is not None or oldest is not None:
        sufficient = any(_ONLY_AGE.fullmatch(choice) and ages_in(choice) == (youngest, oldest) for choice in choices)
        return replace(leaf, min_age=youngest, max_age=oldest, sufficient=sufficient, necessary=len(choices) == 1)
    diagnoses = tuple(span for choice in choices for span in _diagnoses_meeting(choice))
    return replace(leaf, diagnoses=diagnoses, sufficient=bool(diagnoses))


def _diagnoses_meeting(words: str) -> Sequence[CodeRange]:
    if bmi := _BMI.fullmatch(words):
        is_upper = bmi["way"] in ("less", "lower", "below")
        low = float(bmi["least"] or bmi["low"] or (0 if is_upper else bmi["number"]))
        high = float(bmi["high"] or (bmi["number"] if is_upper else 200))
        within = (code for code, (first, last) in _BMI_CODES.items() if low <= first and last <= high)
        return [CodeRange(first=code, last=code) for code in within]
    named = (codes for name, codes in _CONDITIONS.items() if re.fullmatch(rf"(?:documented )?(?:{name})", words))
    return diagnoses_in(next(named, ""))


def qualifier(text: Text, heading: tuple[str, ...] = (), *, undotted: bool = False) -> Criterion:
    """A row's qualifier. Passing its tests settles it only if it asks for nothing else, such as a product line."""
    value = text.value
    is_coded = undotted or re.search(r"\b(?:ICD|diagnos|dx)|[A-Z]\d\d\.\d", value, re.I)
    diagnoses = diagnoses_in(value, undotted=undotted) if is_coded else ()
    youngest, oldest = ages_in(re.sub(r"(?i)diagnos\w+", "", value))
    places = places_in(value)
    asked = value[next((found.end() for found in re.finditer(r"(?i)\b(?:when|if|for|with|in|only)\b", value)), 0) :]
    is_plain = not (product_lines(value) or _NEGATION.search(asked))
    is_tested = bool(diagnoses or places or youngest is not None or oldest is not None)
    return replace(
        criterion(text, heading),
        min_age=youngest,
        max_age=oldest,
        diagnoses=diagnoses,
        places=places,
        sufficient=is_tested and is_plain and (bool(diagnoses) or len(asked.split()) <= 10),
        necessary=is_tested and is_plain,
    )


def places_in(value: str) -> tuple[str, ...]:
    """The place-of-service codes that some words give or name."""
    if numbers := _PLACE_NUMBERS.search(value):
        return tuple(re.findall(r"\d\d", numbers[1]))
    if re.search(r"\boutpatient\b(?! hospital)", re.sub(r"(?i)hospital outpatient", "", value), re.I):
        return ()  # It takes in too many places to name.
    return tuple(code for name, places in _PLACES.items() if re.search(name, value, re.I) for code in places)
