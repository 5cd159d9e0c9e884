"""Compose small labelled plans, by filling the sentences of templates.txt with services drawn at random.

    python training/compose.py build/composed

Any service may stand in any sentence, so only the wording tells a grant from a denial, and only the name tells the
service. Each plan is OUT/NAME.md, with its key OUT/NAME.json.
"""

import argparse
import json
import re
from collections import defaultdict
from itertools import chain
from pathlib import Path
from random import Random

from covertrace.models.attributes.vocabulary import load_vocabulary

STATUSES = {"c": "covered", "x": "excluded", "k": "conditional", "n": "not_addressed"}
SENTENCE = re.compile(r"\s*([^{}]+?)\s*\{([^{}]*)\}")
CLASSES = ["surgery", "laboratory", "imaging", "office_visit", "durable_medical_equipment", "anesthesia"]
FACTS = ["diabetes", "cancer", "accidental_injury", "congenital_defect", "morbid_obesity", "kidney_disease"]
FACTS += ["heart_disease", "autism", "sleep_apnea", "lymphedema", "keratoconus", "stroke", "cleft_palate"]
BENEFITS = ["Covered Services", "What We Cover", "Your Benefits", "Medical Benefits", "Eligible Expenses"]
EXCLUSIONS = ["Exclusions", "What Is Not Covered", "Services We Do Not Cover", "Limitations and Exclusions"]
OTHERS = ["Definitions", "Glossary", "General Provisions", "Other Information"]
VAGUE = ["Other Services", "Additional Care", "Special Rules", "More About Your Care"]
GRANTING = ["We cover the following:", "Benefits include:", "Covered services are:", "The Plan pays for:"]
REFUSING = ["We do not cover the following:", "Not covered:", "No benefits are payable for:", "This does not include:"]
ASKING = ["You need prior authorization for:", "These must be approved in advance:", "Precertify the following:"]
FOOTNOTES = ["Needs prior authorization.", "Must be approved in advance.", "Precertification required."]
PRICES = ["$20 copay", "$45 per visit", "No charge", "20%", "30% after deductible", "Covered in full", "Nothing"]
REFUSALS = ["Not covered", "Not covered", "No benefit", "Excluded", "You pay all charges", "Not a covered benefit"]
OUTCOMES = {"G": "c", "X": "x"}

VOCABULARY = load_vocabulary()
KNOWN = {name.removeprefix("is_"): each for name, each in VOCABULARY.attributes.items()}


def read_templates(path):
    """For each section, (sentences with their labels, outcome by slot)."""
    templates, section = defaultdict(list), ""
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            section = line.strip("[]")
        elif "=>" in line:
            text, outcomes = line.split("=>")
            templates[section].append((SENTENCE.findall(text), dict(each.split("=") for each in outcomes.split())))
    return templates


def lineage(name):
    return {above.removeprefix("is_") for above in VOCABULARY.ancestors(f"is_{name}")}


def plain_codes():
    """A code for each service that has one with no other attribute of its own, and nothing unknown."""
    profiles = map(VOCABULARY.profile, VOCABULARY.sample_codes())
    plain = (
        each for each in profiles if list(each.true.values()).count(0) == 1 and not (each.unknown or each.unlisted)
    )
    return {next(iter(each.true)).removeprefix("is_"): each.code for each in plain}


CODES = plain_codes()
CHILDREN = defaultdict(list)
for child, attribute in KNOWN.items():
    for parent in attribute.parents if attribute.kind == "service" else ():
        CHILDREN[parent.removeprefix("is_")].append(child)
SERVICES = [name for name, each in KNOWN.items() if each.kind == "service" and not each.basic]
FAMILIES = [name for name, children in CHILDREN.items() if len(children) > 2]


class Composer:
    def __init__(self, templates, chance):
        self.templates, self.chance = templates, chance
        self.lines, self.provisions, self.clauses, self.outcomes, self.used = [], {}, {}, {}, set()

    def clause(self, text, label):
        name = str(len(self.provisions))
        self.provisions[name], self.clauses[name] = {"text": text}, label
        return name

    def heading(self, marks, text, label=""):
        self.lines += ["", f"{marks} {text}"]
        self.clause(text, label)

    def words(self, name):
        terms = [term for term in KNOWN[name].terms if not re.search(r"[(=]", term)]
        return self.chance.choice(terms) if terms and self.chance.random() < 0.5 else KNOWN[name].label

    def fresh(self, names):
        """One that is neither a kind of a service already spoken of, nor the other way round."""
        free = [name for name in names if not any(name in lineage(u) or u in lineage(name) for u in self.used)]
        return self.chance.choice(free) if free else None

    def say(self, section, service, fits=lambda sentences, outcomes: True):
        """A template's sentences, filled. What they decide is noted for the key."""
        narrower = CHILDREN[service]
        usable = [each for each in self.templates[section] if (narrower or "<t>" not in str(each)) and fits(*each)]
        sentences, outcomes = self.chance.choice(usable)
        slots = {"s": service, "t": self.chance.choice(narrower or [service]), "f": self.chance.choice(FACTS)}
        slots["u"] = self.fresh(self.chance.sample(SERVICES, 20)) if "<u>" in str(sentences) else service
        self.used |= {slots[slot] for slot in "su"} - set(CLASSES)
        texts, ids = [], defaultdict(list)
        for text, label in sentences:
            filled = re.sub(r"<(\w)>", lambda found: self.words(slots[found[1].lower()]), text)
            texts.append(filled[0].upper() + filled[1:])
            letters = label.split()[0] if label else ""
            name = self.clause(texts[-1], re.sub(r"\b[stuf]\b", lambda found: slots[found[0]], label))
            for role, marks in {"provisions": "GXE", "limits": "L", "authorization": "AMW"}.items():
                ids[role] += [name] if set(marks) & set(letters) else []
        for slot, outcome in outcomes.items():
            if outcome != "n":
                self.outcomes.setdefault(slots[slot], {"status": STATUSES[outcome], **ids})
        return " ".join(texts)

    def name(self, service, label, mark=""):
        """A service's bare name, as in a list, a row or a heading."""
        self.used |= {service} - set(CLASSES)
        words = self.words(service)
        text = words[0].upper() + words[1:] + mark
        row = {"provisions": [self.clause(text, f"{label} {service}")], "limits": [], "authorization": []}
        if label[0] in OUTCOMES:
            self.outcomes.setdefault(service, {"status": STATUSES[OUTCOMES[label[0]]], **row})
        if "A" in label:
            self.outcomes[service] = self.outcomes[service] | {"authorization": row["provisions"]}
        return text

    def some(self, names, most):
        drawn = (
            self.fresh(self.chance.sample(names, min(20, len(names)))) for _ in range(self.chance.randint(1, most))
        )
        return filter(None, drawn)

    def listing(self, openers, letter, services):
        opener = self.chance.choice(openers)
        self.clause(opener, letter)
        self.lines += ["", opener]
        self.lines += [*(f"- {self.name(service, letter)}" for service in services), ""]

    def schedule(self, classes):
        """A row may be refused in both columns, or only out of network. A dagger points to a footnote."""
        self.lines += ["", "| Service | In network | Out of network |", "|---|---|---|"]
        has_footnote = False
        for service in chain(classes, self.some(SERVICES, 8)):
            is_refused = service not in classes and self.chance.random() < 0.3
            is_marked = not is_refused and self.chance.random() < 0.1
            has_footnote |= is_marked
            cells = [self.name(service, "X" if is_refused else "GA$" if is_marked else "G$", " †" * is_marked)]
            for scope, refusing in (("", is_refused), (" @out", is_refused or self.chance.random() < 0.3)):
                cells.append(self.chance.choice(REFUSALS if refusing else PRICES))
                self.clause(cells[-1], f"{'X' if refusing else '$'} {service}{'' if is_refused else scope}")
            self.lines.append(f"| {' | '.join(cells)} |")
        if has_footnote:
            self.lines += ["", f"† {self.chance.choice(FOOTNOTES)}"]

    def titled(self, service):
        """The heading names the service, and the words under it do not."""
        letter, words = self.chance.choice([("X", REFUSALS), ("G", PRICES)])
        self.lines += ["", f"### {self.name(service, letter)}", f"{self.chance.choice(words)}."]
        name = self.clause(self.lines[-1], f"{letter}{'$' * (letter == 'G')} {service}")
        self.outcomes[service]["provisions"].append(name)

    def benefits(self):
        def grants(sentences, outcomes):
            return outcomes == {"s": "c"}

        self.heading("##", self.chance.choice(BENEFITS), "G")
        self.network(0.2)
        classes, form = self.chance.sample(CLASSES, self.chance.randint(1, 6)), self.chance.random()
        if form < 0.3:
            self.schedule(classes)
        elif form < 0.45:
            self.listing(GRANTING, "G", chain(classes, self.some(SERVICES, 12)))
        for name in classes if form >= 0.45 else ():
            self.heading("###", self.words(name).title(), f"G {name}")
            self.lines.append(self.say("benefit", name, grants))
        for family in self.chance.sample(FAMILIES, self.chance.randint(1, 8)):
            kinds, form = [name for name in CHILDREN[family] if name not in CLASSES], self.chance.random()
            is_named = self.chance.random() < 0.75
            title = KNOWN[family].label.title() if is_named else self.chance.choice(VAGUE)
            self.heading("###", title, f"G ~{family}" if is_named else "")
            for service in self.some(kinds, 4):
                self.lines += [self.say("benefit", service), *[""] * (self.chance.random() < 0.2)]
            if form < 0.1:
                self.listing(REFUSING, "X", self.some(kinds + self.chance.sample(SERVICES, 3), 3))
            elif form < 0.25 and (service := next(self.some(SERVICES, 1), None)):
                self.titled(service)

    def network(self, often):
        """A sentence about the network that holds for every service, and so has no subject."""
        if self.chance.random() < often:
            ((text, label),), _ = self.chance.choice(self.templates["network"])
            self.clause(text, label)
            self.lines += [text, ""]

    def authorization(self):
        granted = [name for name, row in self.outcomes.items() if row["status"] == "covered"]
        if self.chance.random() < 0.3:
            self.heading("##", "Prior Authorization", "A")
            self.listing(ASKING, "A", self.chance.sample(granted, min(3, len(granted))))

    def exclusions(self):
        def as_provided(sentences, outcomes):
            return len(sentences) == 1 and sentences[0][1] == "XY s"

        granted = [name for name, row in self.outcomes.items() if row["status"] == "covered" and name not in CLASSES]
        self.heading("##", self.chance.choice(EXCLUSIONS), "X")
        if self.chance.random() < 0.3:
            self.listing(REFUSING, "X", self.some(SERVICES, 10))
            return
        for _ in range(self.chance.randint(2, 10)):
            if granted and self.chance.random() < 0.2:
                self.lines.append(f"- {self.say('exclusion', granted.pop(), as_provided)}")
            elif service := self.fresh(self.chance.sample(SERVICES, 20)):
                self.lines.append(f"- {self.say('exclusion', service)}")

    def others(self):
        self.heading("##", self.chance.choice(OTHERS))
        self.network(0.15)
        for _ in range(self.chance.randint(1, 4)):
            if service := self.fresh(self.chance.sample(SERVICES, 20)):
                self.lines += ["", self.say("other", service, lambda sentences, _: "A s" not in str(sentences))]

    def label(self, name):
        """That of the nearest service above it that is spoken of. Only everyday care is covered by class."""
        nearest = next((above for above in VOCABULARY.ancestors(f"is_{name}") if above[3:] in self.outcomes), None)
        if nearest and (nearest[3:] not in CLASSES or KNOWN[name].default):
            return self.outcomes[nearest[3:]]
        return None if KNOWN[name].default or nearest else {"status": "not_addressed"}

    def plan(self, name, with_codes):
        self.heading("#", "Health Plan")
        self.benefits(), self.authorization(), self.exclusions(), self.others()
        asked = [*self.used, *self.outcomes, *self.chance.sample(sorted(CODES), 10)] if with_codes else []
        labels = {CODES[each]: row for each in sorted(asked) if each in CODES and (row := self.label(each))}
        key = {"plan": name, "labelled_by": "model", "composed": True, "weight": 0.1 if with_codes else 0.07}
        return "\n".join(self.lines), key | {"labels": labels, "clauses": self.clauses, "provisions": self.provisions}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--plans", type=int, default=1500)
    parser.add_argument("--with-codes", type=int, default=120, help="how many of them have labelled codes too")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    all_templates = read_templates(Path(__file__).with_name("templates.txt"))
    for number in range(arguments.plans):
        plan = f"composed-{number:03}"
        markdown, labelled = Composer(all_templates, Random(number)).plan(plan, number < arguments.with_codes)
        (arguments.out / f"{plan}.md").write_text(markdown + "\n", encoding="utf-8")
        (arguments.out / f"{plan}.json").write_text(json.dumps(labelled), encoding="utf-8")
