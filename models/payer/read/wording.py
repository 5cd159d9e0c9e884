"""The few terms of art by which lists and policies say where a code stands. None is one payer's own."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple, cast

Ruling = Literal["removed", "related", "no_authorization", "authorization", "review", "not_covered", "covered"]

AUTHORIZATION = (
    r"(?:(?:prior |pre-?)?(?:authorization|authorisation|auth|certification|cert|approval|notification)|(?-i:PA|TAR))\b"
)
_BE = r"(?:is |are |will be |be )?"
_REQUIRED = r"(?:required|needed|necessary|req(?:['’]?d)?\b)"
_AUTHORIZED = r"be (?:prior |pre-?)?(?:authorized|certified)"
_OR_REFERRAL = r"(?:an? )?(?:referral or )?"
_SUPPORTS = r"supports? (?:medical necessity|coverage)"
_RULINGS: dict[Ruling, str] = {  # Of two that start at one word, the earlier here is meant.
    "removed": r"(?:removed?|deleted?|retired?|terminated?|termed|discontinued?|inactive|expired|removals|deletions)\b"
    r"(?=\W*$|\W+(?:\d|effective|eff\b|as of|on |(?:for|in) \d"
    r"|from (?:the |this )?\w* ?(?:list|polic|prior|pre)|codes?\b))"
    r"|(?:removing|remove) (?:these|the following) (?:\w+ ){1,2}from",
    "related": r"(?:other (?:\w+ ){0,2}codes related|related (?:\w+ ){0,2}codes)",
    "no_authorization": rf"(?:(?:no|without|exempt from) {_OR_REFERRAL}{AUTHORIZATION}"
    rf"|{AUTHORIZATION} {_BE}(?:not|no longer) (?:be )?{_REQUIRED}"
    rf"|(?:not|no longer|n't) (?:requires?|requiring|needs?) (?:{_OR_REFERRAL}{AUTHORIZATION}|to {_AUTHORIZED}|to call)"
    rf"|not required|{AUTHORIZATION} {_BE}waived|(?:remove {AUTHORIZATION}|{AUTHORIZATION} requirement lifted)\W*$"
    r"|no review (?:is )?(?:required|needed))",
    "authorization": rf"(?:{AUTHORIZATION} {_BE}(?:always )?{_REQUIRED}|(?:requires?|requiring|needs?) {AUTHORIZATION}"
    rf"|must {_AUTHORIZED}|(?:^|(?<=^• ))required(?= (?:for|when|if|only)\b)"
    rf"|covered (?:only )?with {AUTHORIZATION}\W*$)",
    "review": r"(?:(?:may be|potentially|possibly) (?:considered )?(?:cosmetic|investigational|experimental)"
    r"|(?:(?<!not )subject to|(?<!not )requires?|submit for) (?:medical |clinical |necessity |individual )*review"
    r"|(?:not|no longer) (?:considered )?(?:investigational|experimental))",
    "not_covered": r"(?:(?:not|never|no longer) ?(?:be |a |considered )*(?:medically necessary|cover(?:ed)?\b|eligible"
    r"|(?:medically )?reasonable and necessary|(?:covered )?benefit\b|payable|reimburs\w+|proven|separately \w+)"
    r"|non-? ?(?:covered|benefit)|(?:benefit|plan|contract) exclusion$"
    r"|investigational|investigative|experimental|unproven|excluded|e/i/u|(?-i:EIU)|^(?:n/?c|e[/&]i|deny|denied)$"
    rf"|(?:do(?:es)? )?not {_SUPPORTS}"
    r"|considered (?:cosmetic|integral)|(?:do(?:es)? )?not meet (?:\w+ ){0,3}criteria for coverage"
    r"|^(?:always )?cosmetic(?: services?| procedures?)?\W*$|(?<=\) is )cosmetic|(?<=\) are )cosmetic)",
    "covered": r"(?:medically (?:necessary|appropriate)|covered\b|cover (?=when|if|for)|(?<=we )cover\b|payable\b|"
    rf"eligible (?:for cov|under)|reasonable and necessary|{_SUPPORTS}|will (?:authorize|approve)\b"
    r"|(?:(?<=\bis )|(?<=\bare ))indicated (?=for|when|if)|(?<=may be )(?:authorized|approved) (?=for|when|if)"
    r"|^(?:allow(?:ed)?|established(?: codes)?)\W*$|^allowed(?= (?:for|with|when|if|only)\b)|(?<=we )pay(?= for)"
    r"|(?:(?<=\bis )|(?<=\bare ))(?:a benefit|appropriate) (?=for|when|if|only)"
    r"|(?<=will )consider coverage|(?:may|will|can) be (?:reimbursed|paid|allowed|considered for coverage)"
    r"|coverage is (?:provided|available|allowed)"
    r"|meets? (?:the definition of medical necessity|(?:coverage|medical necessity) criteria (?=if|when))"
    r"|considered reconstructive)",
}
_EITHER_WAY = r"covered (?:or|and) (?:non-?|not )covered"
_RULING = re.compile(
    rf"\b(?:{_EITHER_WAY}|{'|'.join(f'(?P<{name}>{words})' for name, words in _RULINGS.items())})", re.I
)

OPPOSITES: dict[Ruling, tuple[Ruling, ...]] = {
    "authorization": ("no_authorization",),
    "not_covered": ("covered", "review"),
}

POINTS_ON = re.compile(r"\b(?:following|below|these (?:\w+ )?(?:codes|services|procedures))\b|:$", re.I)
CONDITION = re.compile(r"\b(?:when|if|only|solely|provided that)\b", re.I)
THRESHOLD = re.compile(
    r"\b(?:after|over|above|beyond|more than|exceed\w*|first) (?:the )?(?:first |initial )?\$?\d+\b(?!/)", re.I
)
EXCEPTION = re.compile(r"\b(?:except|unless|exceptions?|do(?:es)? not apply|^exclud(?:es|ing))\b", re.I)
DIRECTIONS = re.compile(
    r"\b(?:call|fax|contact|see|refer|visit|managed by)\b|^(?:submit|send|attach)\b|\d{3}-\d{4}", re.I
)
YES_OR_NO = re.compile(r"y|n|yes|no|x|[✓✗]", re.I)
CODE_SYSTEM = re.compile(
    r"(?:(?:CPT|HCPCS|CDT|PLA|ICD-? ?10(?:-CM|-PCS)?|Category I+|Procedures?|Diagnos[ie]s|codes?|\(s\)|and|or)[\W_]*)+",
    re.I,
)
HISTORY = re.compile(
    r"\b(?:history|change ?log|revision (?:information|log|summary|details)|(?:summary of|list|policy|recent) changes"
    r"|references|bibliography|sources of information)\b(?! of)"
    r"|^(?:(?:document |list |policy )?(?:revisions?|changes|updates)|what.s new|sources|citations)$"
    r"|^(?:reviews?|updates?)\W+(?:and )?revisions",
    re.I,
)
BACKGROUND = re.compile(
    r"(?:general |clinical |scientific )?(?:background|rationale|evidence|definitions?|discussion)(?:\W+\w+){0,2}"
    r"|instructions for use|description of services|benefit considerations|summary of evidence|disclaimers?",
    re.I,
)
_PRODUCTS = [
    re.compile(words, re.I)
    for words in (
        r"\bmedicare\b|\bd-?snp\b",
        r"\bmedicaid\b|\bmedi-cal\b|(?-i:\bCHIP\b)",
        r"\bcommercial\b|\b(?:self|fully)[- ](?:insured|funded)\b",
        r"\b(?:exchange|marketplace) (?:plans?|members?|products?|only)\b|^(?:exchange|marketplace)$",
    )
]


class Term(NamedTuple):
    ruling: Ruling
    start: int
    end: int


def rulings(value: str) -> Iterator[Term]:
    """Each term in some words, in order."""
    return (Term(cast(Ruling, found.lastgroup), *found.span()) for found in _RULING.finditer(value) if found.lastgroup)


@lru_cache(1024)
def ruling_of(value: str) -> Ruling | None:
    """What some words say first."""
    return next((said.ruling for said in rulings(value)), None)


def product_lines(value: str) -> int:
    """How many lines of business some words name. Those that name several are not narrowing anything."""
    return sum(bool(product.search(value)) for product in _PRODUCTS)
