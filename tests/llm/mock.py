"""A chat-completions server on loopback, a small invented plan, and a model that knows that plan."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.models.clauses.folder import open_folder
from covertrace.schemas.base import digest
from covertrace.schemas.plans import Clause, Plan, Provision, Topic

SURGERY = "We cover operations that a surgeon performs. You may have two such stays a year."
NEEDLES = "Acupuncture is never paid for."
LOOKS = "Cosmetic procedures are left out of this plan."
TEXTS = (("benefit", SURGERY), ("exclusion", NEEDLES), ("exclusion", LOOKS))
RULINGS = {
    "acupuncture": ("excluded", "Acupuncture", None),
    "blepharoplasty": ("excluded_if", "Cosmetic", {"facts": ["cosmetic"]}),
    "knee_replacement": ("covered", "operations", None),
}
"""For each kind that is not silent: the outcome, a word of the deciding sentence, and any proviso."""


def make_plan(texts=TEXTS, page=1):
    """Its clauses are typed by hand, so that no test rests on the clause model."""
    provisions = tuple(
        Provision(id=digest(text, page), kind=kind, text=text, page=page, last_page=page, clauses=_typed(kind, text))
        for kind, text in texts
    )
    read_by = open_folder().version(load_vocabulary())
    return Plan(plan_id="p", version=digest(provisions), title="Invented", provisions=provisions, read_by=read_by)


def _typed(kind, text):
    if not (stance := {"benefit": "grants", "exclusion": "excludes"}.get(kind)):
        return ()
    named = ["is_surgery"] if text == SURGERY else [each.attribute for each in load_vocabulary().mentions(text)]
    topics = tuple(Topic(attribute=name, relation="about", chance=1.0) for name in named)
    chances = {stance: 1.0, "governs": 1.0}
    return (Clause(start=0, end=len(text), form="sentence", stance=stance, chances=chances, topics=topics),)


def answer(body, rulings=RULINGS):
    """What a capable model would say to a request."""
    text, task = body["messages"][1]["content"], body["response_format"]["json_schema"]["name"]
    if task == "describe":
        new = [{"name": "knee_scooter", "label": "knee scooter"}]
        codes = re.findall(r"^(\w{5}):", text, re.M)
        return {"codes": [{"code": code, "true": ["mobility_aid"], "maybe": [], "new": new} for code in codes]}
    kinds = [line.split(":")[0] for line in text.split("Kinds of service:\n")[1].splitlines()]
    return {"rulings": [_ruling(kind, text, *rulings.get(kind, ("silent", "", None))) for kind in kinds]}


def _ruling(kind, text, outcome, word, proviso):
    if not (found := word and re.search(rf"^(\d+\.\d+) .*{word}", text, re.M)):
        return {"kinds": [kind], "outcome": "silent", "at": "", "provisos": []}
    provisos = [] if proviso is None else [{"at": found[1], "facts": [], "ages": []} | proviso]
    return {"kinds": [kind], "outcome": outcome, "at": found[1], "provisos": provisos}


def ruling(**rulings):
    """A model that makes these rulings, and finds the plan silent on all else."""
    return lambda body: completion(body, answer(body, rulings))


def completion(body, content=None, finish="stop", prompt_tokens=None, refusal=None):
    content = answer(body) if content is None else content
    message = {"content": content if isinstance(content, str) else json.dumps(content), "refusal": refusal}
    read = prompt_tokens or sum(len(one["content"]) for one in body["messages"]) // 3
    usage = {"prompt_tokens": read, "completion_tokens": 100}
    return {"choices": [{"message": message, "finish_reason": finish}], "usage": usage}


class Server(ThreadingHTTPServer):
    """Each request takes the next of `script`, or else `usual`: a function from its body to a reply or a status."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.usual, self.bodies, self.paths, self.headers = [], completion, [], [], []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def prompts(self):
        return [body["messages"][1]["content"] for body in self.bodies]

    def handle_error(self, request, client_address):
        """A client that timed out has hung up."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.bodies.append(body)
        self.server.paths.append(self.path)
        self.server.headers.append(self.headers)
        reply = (self.server.script.pop(0) if self.server.script else self.server.usual)(body)
        status, reply = reply if isinstance(reply, tuple) else (200, reply)
        error = reply if isinstance(reply, dict) else {"message": reply}
        content = json.dumps(reply if status == 200 else {"error": error}).encode()
        self.send_response(status)
        for header in {"Content-Type": "application/json", "Content-Length": len(content), "retry-after-ms": 1}.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
