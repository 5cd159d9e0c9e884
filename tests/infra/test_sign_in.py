"""The console behind compose's proxy, with the settings and the command that compose.yaml gives them."""

import os
from contextlib import suppress

import httpx2
import pytest

from covertrace.local import processes
from covertrace.local.ports import free_port
from tests.infra.programs import INFRA, program, read_yaml
from tests.streams.fixtures import eventually, fresh_settings

SERVICES = read_yaml(INFRA / "compose.yaml")["services"]
ADMIN, TOKEN = ("admin", "a password"), "t" * 24


@pytest.fixture(scope="module")
def web(broker, tmp_path_factory):
    program("caddy")
    folder, inner, outer = tmp_path_factory.mktemp("sign-in"), str(free_port()), str(free_port())
    console = {name: str(value) for name, value in SERVICES["console"]["environment"].items() if "CONSOLE" in name}
    console |= {
        "COVERTRACE_CONSOLE_PORT": inner,
        "COVERTRACE_CONSOLE_API_TOKENS": TOKEN,
        "COVERTRACE_HOME": str(folder),
    }
    proxy = {"PASSWORD": ADMIN[1], "PROXY_HOST": "127.0.0.1", "PROXY_PORT": outer, "CONSOLE_PORT": inner}
    command = [word.replace("$$", "$").replace("/etc/caddy", str(INFRA)) for word in SERVICES["proxy"]["command"]]
    console |= fresh_settings(broker).environment()
    children = [
        processes.service("console", os.environ | console, folder / "console.log"),
        processes.Child("proxy", command, os.environ | proxy | {"XDG_DATA_HOME": str(folder)}, folder / "proxy.log"),
    ]

    def ready():
        for child in children:
            child.check()
        with suppress(httpx2.ConnectError):
            return client.get("/readyz", auth=ADMIN).is_success

    try:
        with httpx2.Client(base_url=f"http://127.0.0.1:{outer}", follow_redirects=True, timeout=30) as client:
            eventually(ready)
            yield client
    finally:
        processes.stop(children, 10)


def test_pages_need_the_password(web):
    assert web.get("/").status_code == 401
    assert web.get("/", auth=("admin", "wrong")).status_code == 401
    assert web.get("/", auth=ADMIN).status_code == 200


def test_the_proxy_names_the_user_whatever_the_browser_says(web):
    page = web.get("/", auth=ADMIN, headers={"X-Forwarded-User": "someone-else"}).text
    assert "admin" in page
    assert "someone-else" not in page


@pytest.mark.parametrize("path", ["/api/v1/plans", "/cds-services"])
def test_the_api_takes_its_token_and_no_password(web, path):
    assert web.get(path).status_code == 401
    assert web.get(path, headers={"Authorization": f"Bearer {TOKEN}"}).status_code == 200
