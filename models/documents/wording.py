"""How plans word their sentences and table cells."""

import re


def pattern(*choices: str) -> re.Pattern[str]:
    """Any of some choices, in any case. An apostrophe stands for either kind, and a hyphen may be a space or absent."""
    source = "|".join(choices).replace("'", "['’]").replace("~", "[- ]?")
    return re.compile(source, re.IGNORECASE)


def words(*choices: str) -> re.Pattern[str]:
    """Any of some choices, at the start of a word."""
    return pattern(rf"\b(?:{'|'.join(choices)})")


CONTINUED = pattern(r"[\s,–—-]{0,3}\(?\b(?:cont\.|cont'd\.?|continued)\)?\s*$", r"\((?:continued|cont\.|cont'd)\)")

CLINICAL = words(
    "abortion|acupunct|aids?\\b|allerg|ambulance|anesthe|audiolog|autis|bariatric|behavioral|biofeedback|(?:child)?birth|blood",
    "bone|brace|breast|cancer|cardi|chelation|chemo|chiropract|circumcis|cleft|clinical trial|cochlear|colo(?:n|rectal)",
    "contracepti|cosmetic|counsel|custodial|dent(?:al|ist|ure)|detox|device|diabet|diagnostic|dialysis|diet|disease",
    "disorder|drug|dysfunction|emergenc|equipment|exam(?!ple)|exercise|experimental|eye|family planning|fertil|fitness",
    "food|foot|formula(?!ry)|gender|gene(?:tic)?\\b|glasses|gyn|habilita|hair|hearing (?:aid|exam|test|serv|loss|care)",
    "heart|home (?:health|care|visit)|hormon|hospice|hospital|hypno|imaging|immuniz|implant|infertil|infus|inject",
    "inpatient|insulin|jaw|kidney|lab(?:s|oratory)?\\b|lens|mammogra|manipulat|massage|maternity|meals?\\b|medication",
    "mental|midwi|MRI|newborn|nurs(?:e|ing)|nutrition|obes|obstetric|office visit|opioid|optic|optomet|oral\\b|organ\\b",
    "ortho|ostomy|outpatient|oxygen|pain\\b|palliative|pediatric|pharmac|physician(?:s'?|'s)? (?:serv|visit|care)|podiatr",
    "pregnan|prenatal|prescription|preventi(?:ve|on)|preventative|prosthe|psych|pulmonary|radi(?:at|olog)|reconstruct|rehab|reproduct|respi",
    "scans?\\b|screening|sexual|shoes|sleep|smoking|speech|spin(?:e|al)|steriliz|substance|supplies|surg|teeth|tele(?:h|m)",
    "temporomandib|test(?:s|ing)\\b|therap|TMJ|tobacco|transplant|transportation|ultrasound|urgent|vaccin|virtual|vision",
    "primary care|specialist|specialty care|vitamin|weight|well~(?:ness (?:visit|exam|check)|child|baby|wom)|wheelchair|wigs?\\b|wound|x~ray",
    r"[a-z]{2,}(?:ectom|otom|plast|oscop|ograph|therap|pathy|itis)(?:y|ies|ic)?\b|[A-Z]\d{4}\b|(?-i:(?<![A-Z]{2} )(?<!Box )(?<![-$\d]))\d{4}[\dFTU]\b(?!-\d{4}\b)",
)

_US = r"(?:we|(?:this|the|your|our) (?:[\w-]+ ){0,3}?(?:plan|policy|benefits?|coverage|contract|certificate|program|fund|agreement|rider)|(?-i:(?<=[a-z,] )[A-Z][A-Za-z]+))"
_WE_COVER = rf"{_US} (?:will |shall |also |may |does |do )*(?:covers?\b|pays? for|provides? (?:benefits|coverage)|pay (?:an? |\d))"
WE_COVER = words(_WE_COVER)
GRANTS = words(
    _WE_COVER,
    r"(?:is|are|be) (?:also |now )?(?:an? )?(?:covered|eligible for (?:coverage|benefits))",
    r"(?:covered|eligible) (?:[\w-]+ ){0,3}(?:also )?(?:includes?|are|is)\b|covered services for [^.]{1,100} include",
    r"(?<!no )(?:benefits?|coverage) (?:for [^.]{1,80} )?(?:also )?(?:includes?|(?:is|are|will be|shall be) (?:also )?(?:available|provided|payable|paid|limited))",
    r"(?:you're|you are|members are) covered|charges (?:made )?(?:for|by)\b|covers (?:the|all|medically)|covered:",
)
_REFUSES = r"(?:(?:do|does|will|shall)(?: not|n't)|won't|cannot|can't|never) (?:\w+ly )?(?:cover|pay|reimburse|provide (?:any )?(?:benefits|coverage))"
_NOT_INCLUDED = r"(?:benefits?|coverage|covered (?:\w+ ){1,6}|eligible (?:\w+ ){1,3}|this (?:service|care)) ?(?:do|does|will|shall)(?: not|n't) (?:include|extend to)"
DENIES = words(
    rf"{_US} (?:also )?(?:{_REFUSES}|excludes?)",
    rf"^(?!(?:you|many|most|some|other|original|medicare|if|when)\b)(?:[\w-]+ ){{0,6}}{_REFUSES}",
    _NOT_INCLUDED,
    r"^(?:does not|doesn't) (?:include|cover)",
    r"(?:(?:is|are|will|shall)(?: also)?(?: not|n't| never)|won't)(?: be)? (?:considered )?(?:an? )?[“\"]?(?:covered|payable|eligible (?:for (?:coverage|benefits|reimb)|health|exp)|(?:plan )?benefits?\b)",
    r"(?:is|are|be) (?:also |specifically |expressly )?excluded",
    r"no (?:benefits?|coverage|payment) (?:\w+ ){0,3}?(?:provided|available|payable|paid|made|allowed|for)\b",
    r"(?:benefits?|coverage) (?:is|are|will|shall) not (?:be )?(?:provided|available|paid|allowed)",
    r"^(?:[\w’\x27-]+ ){0,4}(?:not covered|non~covered \w+|exclusions?|excluded(?: \w+)?)(?: (?:under|for|by) [^:.]{1,40})?(?: includes?| are)?(?::|$)",
    r"no (?:[\w-]+ ){1,4}(?:benefits?|coverage) (?:is|are|will be) (?:provided|available|payable)",
    r"^non~covered (?:\w+ ){1,3}(?:include|are)\b",
    r"no (?:charges?|expenses?|services?) (?:will|shall|is|are) (?:be )?(?:covered|payable|paid)|^excluded from|excluded from (?:coverage|this|the)|the following (?:\w+ ){0,3}exclusions",
)
NO_SERVICE_DENIED = words(
    r"(?:benefits?|coverage) (?:\w+ ){1,3}(?:provided|available|payable|paid),? (?:when|if|unless|after|until)",
    r"out~of~network|non~(?:network|participating|preferred|plan|member) (?:\w+ )?(?:provider|pharmac|facilit|hospital)|sometimes|^some (?:kinds|types|services|health)|we already|^the (?:remaining |rest of the )?(?:balance|difference|amount)",
    r"(?:by|under) (?:original )?medicare|medicare (?:\w+ )?(?:does|will|wo)(?: not|n't)|^to (?:see|learn|ask)|to find out|for (?:a list|more information)|whether|appeal",
    r"^\W*(?:note: )?(?:if|when|unless|otherwise|even if|without|see|refer)\b",
    r"(?:that|which|who) (?:is|are|we|(?:the|our|this) plan)(?: do| does)?(?: not|n't) cover(?!ed (?:include|are)\b)",
    r"(?:if|unless|without) (?:[\w’\x27]+ ){0,6}(?:prior )?(?:authoriz|approv|pre~cert|pre~auth|referral)",
    r"^\W*(?:note: )?(?:they|it|these|those|such|this)(?: services?| care| items?| costs?| charges)? (?:is|are|will)\b",
)
EXCEPTION = pattern(
    r"\W*(?:note: )?(?:however|but|except(?:ions?)?|unless|provided(?:,| that)|nevertheless|notwithstanding)\b",
    r"\W*(?:note: )?(?:this|these|the above|that) (?:[\w-]+ ){0,2}?(?:does|do|will|shall)(?: not|n't) (?:apply|include|exclude|limit)",
    r"\W*(?:the only|there (?:is|are) \w+|one|an) exception",
)
ELABORATES = pattern(
    r"\W*(?:this (?:includes|exclusion|is the case|means)|these (?:include|exclusions)|(?:some )?examples|for example)"
)
EXCEPTS = words(r"(?:except(?:ions?)?|unless|other than|excluding|but not|however|not apply|only (?:when|if))\b")
ENDS_IN_CONDITION = pattern(
    r"\b(?:unless|except)\b[^.,]*\b(?:in|under|by):$",
    r"\b(?:when|if|unless|except|exceptions?|who|where|that|which|is|because)(?: (?:for|are|is|you|they|it|as follows))*\W*$",
    r"\b(?:when|if|unless|except|exceptions?)\b[^.,]{0,60}\b(?:following|below|these|apply|met|true)\b[^.,]{0,40}$",
)
POINTS_AHEAD = words(r"(?:following|below|these|list(?:ed)?|follows|here (?:is|are))\b")
REFERS = pattern(
    r"\W*(?:note\b|please|see\b|refer\b|for (?:more|information|details|a list)|call\b|contact\b|important\b)"
)

AUTHORIZATION = words(
    r"(?:requires?|requiring|request|obtain|needs?) (?:certification|authorization)|must be (?:certified|authorized) by",
    r"(?:certification|authorization) (?:is )?required|prospective review",
    r"prior (?:\w+ )?(?:auth|approv)|pre~(?:auth|certi|approv|notif|service (?:review|approval))",
    r"(?:authoriz|approv)\w+ (?:\w+ ){0,4}(?:in advance|first|before)|advance (?:approval|authorization)|(?:an|our) OK\b",
)
REQUIRES = words(r"requir(?!ements)|must|need|responsible for (?:request|obtain|get)|subject to|necessary")
WAIVES = words(
    r"(?:not|n't|never|no longer) (?:be )?(?:requir|need|have to|necessary|subject)|no (?:prior|pre)|without",
    r"\w+n't (?:requir|need|have to)",
)

COST = pattern(
    r"\$\s?\d|\d\s?%",
    r"\b(?:no (?:charge|cost|copay|coverage)|nothing|not covered|all charges|co~pay|co~insurance|deductible|(?:covered|paid) in full)",
    r"^(?:covered|you pay|plan pays|same as|yes$|no$)",
)
NOT_COVERED_CELL = pattern(
    r"\W*(?:in~network\W+)?(?:not (?:an? )?(?:covered|available|included|benefit)|non~covered|(?:you pay )?all charges|no (?:coverage|benefits?)|excluded)"
    r"(?! (?:for )?out~of)[^$%]*$"
)
MONEY = pattern(r"\$\s?\d|\d\s?%|no charge|nothing")
NEGATION = pattern(r"\b(?:not?|never|cannot|non)\b|n't|exclu|noncov")
ADDRESSES_READER = words(r"(?:you|your|we|our|if|when|please|call|must|is|are|will|be)\b")
LIMIT = words(r"limit|maximum|up to|only|per (?:calendar |plan )?year")
