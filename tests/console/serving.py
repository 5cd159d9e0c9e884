"""The console, served on loopback from a thread of this process."""

import socket
import threading
from contextlib import closing, contextmanager

import httpx2
import uvicorn
from bs4 import BeautifulSoup

from covertrace.console.server import create_app
from covertrace.console.services import Services
from covertrace.console.settings import ConsoleSettings
from covertrace.console.store.database import Database
from tests.plans.samples import LabelRetriever
from tests.streams.fixtures import eventually


class Console:
    """`http` is a client that sends what a browser sends from the console's own pages."""

    def __init__(self, services, url):
        self.services, self.database, self.url = services, services.database, url
        self.http = httpx2.Client(base_url=url, headers={"Sec-Fetch-Site": "same-origin"}, trust_env=False, timeout=60)

    def page(self, path, **query):
        response = self.http.get(path, params=query or None, follow_redirects=True)
        assert response.status_code == 200, response.text
        return parsed(response)


def send(console, page, reviewer, **fields):
    """Submit a case page's form."""
    form = page.select_one("#review")
    hidden = {field["name"]: field["value"] for field in form.select("[type=hidden]")}
    return console.http.post(
        form["action"], data=hidden | fields, headers={"Cookie": f"covertrace_reviewer={reviewer}"}
    )


def parsed(response):
    return BeautifulSoup(response.text, "lxml")


def text_of(element):
    return " ".join(element.get_text(" ").split())


@contextmanager
def serving(client, database_url, retriever=None, **settings):
    database = Database(ConsoleSettings(database_url=database_url, **settings))
    with closing(database), socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        services = Services(database, client, retriever or LabelRetriever())
        server = uvicorn.Server(uvicorn.Config(create_app(services), log_config=None, proxy_headers=False))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            eventually(lambda: server.started)
            console = Console(services, f"http://127.0.0.1:{listener.getsockname()[1]}")
            with console.http:
                yield console
        finally:
            server.should_exit = True
            thread.join()
