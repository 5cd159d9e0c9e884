import httpx2
import pytest

from covertrace.console.settings import ConsoleSettings
from covertrace.schemas.base import InputError
from covertrace.streams.client import Client
from tests.console.serving import parsed, serving, text_of
from tests.streams.fixtures import fresh_settings

TOKEN = "a-token-of-24-characters"
SIGN_IN = {"user_header": "X-User", "allowed_hosts": "review.test", "trusted_proxies": "127.0.0.1/32"}


@pytest.fixture(scope="module")
def start(broker, tmp_path_factory):
    with Client(fresh_settings(broker)) as client:
        yield lambda **settings: serving(client, f"sqlite:///{tmp_path_factory.mktemp('db')}/c.db", **settings)


@pytest.fixture(scope="module")
def local(start):
    with start(max_upload_mb=1) as console, httpx2.Client(base_url=console.url, trust_env=False) as http:
        yield http


@pytest.fixture(scope="module")
def proxied(start):
    with start(**SIGN_IN, api_tokens=TOKEN, plan_editors="ed") as console:
        yield console.http


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"host": "0.0.0.0"}, "without sign-in"),
        ({"host": "::"}, "without sign-in"),
        ({"host": "review.test", "api_tokens": TOKEN}, "without sign-in"),
        ({"allowed_hosts": "review.test"}, "without sign-in"),
        ({"host": "0.0.0.0", "user_header": "X-User"}, "TRUSTED_PROXIES"),
        ({"api_tokens": "short"}, "API_TOKENS: .*24"),
        ({"retention_days": 0}, "RETENTION_DAYS"),
    ],
)
def test_unsafe_settings_are_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        ConsoleSettings(**settings).check_exposure()


def test_settings_come_from_the_environment(monkeypatch):
    assert (ConsoleSettings().host, ConsoleSettings().quorum) == ("127.0.0.1", 1)
    for name, value in {**SIGN_IN, "host": "0.0.0.0", "allowed_hosts": "a.test, b.test"}.items():
        monkeypatch.setenv(f"COVERTRACE_CONSOLE_{name.upper()}", value)
    settings = ConsoleSettings()
    settings.check_exposure()
    assert (settings.allowed_hosts, settings.quorum) == (("a.test", "b.test"), 2)


@pytest.mark.parametrize("path", ["/", "/api/v1/plans"])
def test_only_known_host_names_are_served(local, path):
    hosts = {"localhost:8080": 200, "[::1]:8080": 200, "other.test": 400, "localhost.other.test": 400}
    assert {host: local.get(path, headers={"Host": host}).status_code for host in hosts} == hosts


def test_only_our_own_pages_may_post(local):
    def status(headers):
        return local.post("/name", data={"name": "Ana"}, headers=headers).status_code

    assert status({"Sec-Fetch-Site": "same-origin"}) == status({"Origin": str(local.base_url).rstrip("/")}) == 303
    others = {"Sec-Fetch-Site": "cross-site"}, {"Sec-Fetch-Site": "same-site"}, {"Origin": "http://other.test"}, {}
    assert [status(headers) for headers in others] == [403] * 4
    assert local.post("/api/v1/requests", json={}, headers=others[0]).status_code == 403


def test_bodies_have_limits(local):
    own = {"Sec-Fetch-Site": "same-origin"}
    assert local.post("/plans", files={"file": ("a.pdf", b"x" * 1_000_001)}, headers=own).status_code == 413
    undeclared = own | {"Content-Type": "application/x-www-form-urlencoded"}
    assert local.post("/name", content=iter([b"name=", b"x" * 100_001]), headers=undeclared).status_code == 413


def test_a_wrong_call_of_the_api_is_refused_in_its_form(local):
    response = local.get("/api/v1/requests")
    assert (response.status_code, response.json(), response.headers["allow"]) == (
        405,
        {"error": "Method Not Allowed"},
        "POST",
    )


def test_pages_load_nothing_from_elsewhere_and_are_not_kept(local):
    response = local.get("/")
    assert "default-src 'self'" in response.headers["content-security-policy"]
    assert response.headers["cache-control"] == "no-store"
    sources = [tag.get("src") or tag["href"] for tag in parsed(response).select("script, link, img")]
    assert all(source.startswith("/static/") and local.get(source).is_success for source in sources)


def test_the_proxy_names_the_reviewer(proxied):
    signed_in = {"X-User": "Zoë".encode(), "Host": "review.test", "Cookie": "covertrace_reviewer=other"}
    assert text_of(parsed(proxied.get("/", headers=signed_in)).select_one(".who")) == "Zoë"
    assert proxied.post("/name", data={"name": "other"}, headers=signed_in).status_code == 403
    for headers in ([], [("X-User", "")], [("X-User", "a"), ("X-User", "b")], [("Authorization", f"Bearer {TOKEN}")]):
        assert proxied.get("/reviews.csv", headers=headers).status_code == 401
    assert proxied.get("/healthz", headers={"Host": "pod.test"}).status_code == 200


def test_the_header_counts_only_from_the_proxy_and_the_api_is_shut_without_tokens(start):
    with start(**SIGN_IN | {"trusted_proxies": "192.0.2.0/24"}) as console:
        assert console.http.get("/", headers={"X-User": "ana", "X-Forwarded-For": "192.0.2.1"}).status_code == 401
        assert console.http.get("/api/v1/plans", headers={"Authorization": "Bearer"}).status_code == 401


@pytest.mark.parametrize("path", ["/api/v1/plans", "/cds-services"])
def test_the_api_needs_a_token(proxied, path):
    assert proxied.get(path, headers={"X-User": "ana", "Authorization": "Bearer wrong"}).status_code == 401
    assert proxied.get(path, headers={"Authorization": f"Bearer {TOKEN}"}).status_code == 200


def test_only_editors_add_plans(proxied):
    assert [
        bool(parsed(proxied.get("/plans", headers={"X-User": name})).select("[type=file]")) for name in ("ana", "ed")
    ] == [False, True]
    upload = {"data": {"plan_id": "gold"}, "files": {"file": ("a.md", b"# Plan")}}
    assert proxied.post("/plans", **upload, headers={"X-User": "ana"}).status_code == 403
