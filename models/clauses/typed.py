"""A piece together with what the model, and any override, say of it."""

from typing import NamedTuple

from covertrace.models.clauses.splitting import Piece
from covertrace.models.clauses.traits import LIKELY, PARTS, stance_of
from covertrace.schemas.plans import Clause, Kind, Scope, Stance, Topic

_POLES = ("grants", "excludes")


class Typed(NamedTuple):
    """`kind` is set where a user marked the piece's section."""

    piece: Piece
    chances: dict[str, float]
    topics: tuple[Topic, ...]
    kind: Kind | None = None

    @property
    def stance(self) -> Stance:
        return stance_of(self.chances)

    @property
    def has_subject(self) -> bool:
        return any(topic.relation in ("about", "partly") and topic.chance >= LIKELY for topic in self.topics)

    def does(self, trait: str) -> bool:
        return self.chances.get(trait, 0) >= LIKELY

    def clause(self, start: int, note: int | None = None) -> Clause:
        """The clause, given where its words start in its provision or note."""
        return Clause(
            start=start,
            end=start + len(self.piece.text.value),
            form=self.piece.form,
            stance=self.stance,
            note=note,
            chances=self.chances,
            topics=self.topics,
        )

    def marked(self, kind: Kind | None, scope: Scope | None) -> "Typed":
        """As it reads in a section of a given kind or scope. A benefit's own sentences may still exclude something."""
        chances = dict(self.chances)
        if scope:
            chances = {name: chance for name, chance in chances.items() if name not in PARTS}
            chances |= {scope: 1.0} if scope != "plan" else {}
        if kind == "benefit" and self.piece.note is None and not self.does("excludes"):
            chances |= {"grants": 1.0, "excludes": 0.0}
        elif kind == "exclusion" and not (self.does("excepts") and not self.does("excludes")):
            chances |= {"grants": 0.0, "excludes": 1.0}
        elif kind == "prior_auth":
            chances = {name: chance for name, chance in chances.items() if name not in _POLES}
            chances |= {} if self.does("waives_authorization") else {"needs_authorization": 1.0}
        elif kind in ("definition", "other"):
            return Typed(self.piece, {}, (), kind)
        return self._replace(chances=chances, kind=kind)
