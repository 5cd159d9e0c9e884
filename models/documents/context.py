"""What the headings above some text, and the sentences before it, say about it."""

from msgspec import Struct
from msgspec.structs import replace

from covertrace.models.documents.readings import Remark
from covertrace.models.documents.text import Text
from covertrace.models.documents.titles import (
    DIVISION,
    Role,
    bare,
    is_clinical,
    is_subordinate,
    names_a_service,
    role_of,
    scope_of,
)
from covertrace.models.documents.wording import pattern, words
from covertrace.schemas.plans import Kind, Scope

_NAMES_A_PART = words(r"benefits?\b|under\b|only\b|appl(?:y|ies)|exclusions|plan\b|program|rider|coverage")
_GENERAL = words(r"general|all (?:benefits|services)|medical (?:plan )?(?:limitations and )?exclusions")
_LIMITS = pattern(r"(?:\w+ ){0,2}limit(?:s|ations)")
_APPLIES = words(r"appl(?:y|ies)(?: only)? (?:to|under)")
_SETS_SCOPE = pattern(
    r"\b(?:exclusions|limitations|list|section|following|these|below)\b[^.]{0,60}?\bappl(?:y|ies)(?: only)? (?:to|under) ([^.:;,]{3,90})",
    r"\b(?:under|through|as part of) (?:the|this|your|our) ([^.:;,]{3,50}? (?:benefits?|plan|program|rider|coverage))",
    r"^(?:the |your |our )?([^.:;,]{3,40}? (?:benefits?|plan|program|rider|coverage)) (?:do|does|will|shall|is|are|excludes?)",
    r"\bthe following ([^.:;,]{3,40}? (?:services|items|expenses|exclusions))",
)


class Context(Struct, frozen=True, kw_only=True):
    """`name` is that of the benefit or exclusion that the nearest heading names; `within`, the enclosing benefit's.

    `forced` says that a user's override set the role.
    """

    role: Role = "unknown"
    heading: tuple[str, ...] = ()
    name: str = ""
    within: str = ""
    scope: Scope = "plan"
    lead_in: str = ""
    options: tuple[str, ...] = ()
    notes: tuple[Remark, ...] = ()
    forced: bool = False

    def under(self, title: str) -> "Context":
        """The context below a heading."""
        if not title:
            return self
        said, name = role_of(title), bare(title)
        role = self._role_under(title, said)
        if role == self.role == "benefit" and self.name and is_subordinate(title):
            return self
        is_named = not is_subordinate(title) and (said != role or (role == "benefit" and is_clinical(name)))
        within = self.within
        if role == "benefit":
            within = name if is_named else ""
        elif role != "exclusion" or DIVISION.match(title) or _GENERAL.search(name):
            within = ""
        sets_scope = role != "exclusion" or said == "exclusion" or _NAMES_A_PART.search(name)
        scope = scope_of(name) if sets_scope and role != "definition" else None
        name = name if is_named or role == "unknown" else ""
        return replace(self, role=role, heading=(*self.heading, title), name=name, within=within, lead_in="").scoped(
            scope
        )

    def _role_under(self, title: str, said: Role) -> Role:
        is_division = bool(DIVISION.match(title))
        if self.forced or (self.role == "definition" and not is_division):
            return self.role
        if self.role == "exclusion" and not is_division:
            if _LIMITS.fullmatch(bare(title)):
                return "other"
            if said in ("prior_auth", "benefit") and is_clinical(title):
                return "exclusion"
        if (
            said == "benefit"
            and self.role in ("other", "prior_auth")
            and is_subordinate(title)
            and "overed" not in title
        ):
            return self.role
        if said == self.role == "unknown" and names_a_service(title):
            return "benefit"
        return self.role if said == "unknown" else said

    def scoped(self, scope: Scope | None) -> "Context":
        if scope is None or self.scope in ("other_plan", f"child_{scope}"):
            return self
        return replace(self, scope=scope)

    def after(self, sentence: str) -> "Context":
        """The context of the list that a sentence leads into."""
        return replace(self, lead_in=sentence).scoped(stated_scope(sentence))


class Draft(Struct, frozen=True):
    """A provision before it has its id and footnotes."""

    kind: Kind
    text: Text
    context: Context
    own: tuple[int, int | None] = (0, None)


def stated_scope(sentence: str, firmly: bool = False) -> Scope | None:
    """The part of the plan to which a sentence confines what follows it. Only "these apply to" does so firmly."""
    if firmly and not _APPLIES.search(sentence):
        return None
    scopes = (scope_of(next(filter(None, found.groups()))) for found in _SETS_SCOPE.finditer(sentence[:600]))
    return next(filter(None, scopes), None)
