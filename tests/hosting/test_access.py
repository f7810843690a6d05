"""Who gets in, on the production server."""

import json
import re
import subprocess
import sys
from urllib.parse import urlencode

import pytest

from server.access import MOST_FAILURES
from server.config import Config
from tests.hosting.lab import ask
from tests.serving import CHECKOUT, serving

TOKEN = "a-token-for-tests"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
FORM = {"Content-Type": "application/x-www-form-urlencoded"}
_LIST_ROUTES = """
import json, app
print(json.dumps([[rule.rule, sorted(rule.methods)] for rule in app.create_app().server.url_map.iter_rules()]))
"""


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("local")) as server:
        yield server


@pytest.fixture(scope="module")
def hosted(tmp_path_factory):
    environment = {"PATHTRACER_TOKEN": TOKEN, "PATHTRACER_PATH_PREFIX": "/lab/pathtracer"}
    with serving(tmp_path_factory.mktemp("hosted"), environment) as server:
        yield server


def log_in(server, token=TOKEN, query="", headers=None):
    return ask(server, f"/login{query}", "POST", urlencode({"token": token}), FORM | (headers or {}))


def test_without_the_token_every_route_is_refused(hosted, tmp_path, monkeypatch):
    monkeypatch.setenv("PATHTRACER_DATA_DIR", str(tmp_path))
    routes = json.loads(subprocess.check_output([sys.executable, "-c", _LIST_ROUTES], cwd=CHECKOUT))
    assert {"/_dash-update-component", "/api/uploads", "/runs/<run_id>/download/<name>.<file_format>"} < dict(
        routes
    ).keys()
    let_through = {
        rule
        for rule, methods in routes
        for method in methods
        for stripped in (False, True)
        if ask(hosted, re.sub("<.*?>", "x", rule), method, strip_prefix=stripped).status != 401
    }
    assert let_through == {"/healthz", "/login"}
    for path in ("/assets/base.css", "/healthz/../_dash-layout", "/login/", "/healthz/x"):
        assert ask(hosted, path).status == 401


@pytest.mark.parametrize("stripped", [False, True])
def test_the_token_opens_it_whether_or_not_the_proxy_strips_the_prefix(hosted, stripped):
    page = ask(hosted, "/runs/x/pathways", headers=BEARER, strip_prefix=stripped)
    addresses = re.findall(r'(?:src|href)="([^"]+)"', page.body.decode())
    assert addresses
    assert all(address.startswith("/lab/pathtracer/") for address in addresses)
    assert ask(hosted, "/api/runs", headers=BEARER, strip_prefix=stripped).json["runs"] == []


def test_logging_in_sets_a_guarded_cookie_and_returns_to_the_page(hosted):
    sent = ask(hosted, "/runs/x/pathway?name=A%26B", headers={"Accept": "text/html"}).headers["Location"]
    answer = log_in(hosted, query=sent.removeprefix("/lab/pathtracer/login"), headers={"X-Forwarded-Proto": "https"})
    assert answer.headers["Location"] == "/lab/pathtracer/runs/x/pathway?name=A%26B"
    cookie, *flags = answer.headers["Set-Cookie"].split("; ")
    assert {"HttpOnly", "SameSite=Lax", "Secure", "Path=/lab/pathtracer"} <= set(flags)
    assert ask(hosted, "/api/runs", headers={"Cookie": cookie}).status == 200
    assert ask(hosted, "/api/runs", headers={"Cookie": cookie.replace(".", "a.", 1)}).status == 401
    assert ask(hosted, "/api/uploads", "POST", {}, {"Cookie": cookie, "Origin": "https://other.example"}).status == 403
    assert TOKEN not in cookie + hosted.log
    assert cookie.partition("=")[2] not in hosted.log


@pytest.mark.parametrize(
    "target", ["//other.example", "/\\other.example", "https://other.example", "/\t/other.example"]
)
def test_the_login_page_sends_nobody_elsewhere(local, target):
    assert ask(local, f"/login?{urlencode({'next': target})}").headers["Location"] == "/"


def test_a_proxy_may_rename_the_host(hosted):
    public = BEARER | {"Origin": "https://lab.example"}
    for added in ({"Host": "lab.example"}, {"X-Forwarded-Host": "lab.example"}, {"Sec-Fetch-Site": "same-origin"}):
        assert ask(hosted, "/api/runs", headers=public | added).status == 200


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
        ({"Host": "[::1]:9000"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "127.0.0.1.other.example"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"X-Forwarded-For": "127.0.0.1"}, 401),
        ({"X-Forwarded-Proto": "https"}, 401),
        ({"Forwarded": "for=127.0.0.1"}, 401),
        ({"X-Real-IP": "127.0.0.1"}, 401),
    ],
)
def test_loopback_is_open_to_this_machine_alone(local, headers, status):
    assert ask(local, "/api/runs", headers=headers).status == status


@pytest.mark.parametrize(
    ("name", "value", "needed"),
    [("HOST", "::1", False), ("HOST", "0.0.0.0", True), ("HOST", "lab.example", True), ("PATH_PREFIX", "lab/", True)],
)
def test_which_settings_call_for_the_token(workspace, monkeypatch, name, value, needed):
    monkeypatch.setenv(f"PATHTRACER_{name}", value)
    assert Config.from_environment().always_needs_token == needed


def test_guessing_is_cut_short_and_the_generated_token_and_logins_outlast_a_restart(local):
    proxy, token = {"X-Forwarded-For": "127.0.0.1"}, re.search(r"token: (\S+)", local.log)[1]
    cookie = {"Cookie": log_in(local, token, headers=proxy).headers["Set-Cookie"].split(";")[0]}
    statuses = [
        log_in(local, "wrong", headers={"X-Forwarded-For": f"127.0.0.{n}"}).status for n in range(MOST_FAILURES + 1)
    ]
    assert statuses == [401] * MOST_FAILURES + [429]
    bearer = proxy | {"Authorization": f"Bearer {token}"}
    assert ask(local, "/api/runs", headers=bearer).status == 429
    assert ask(local, "/api/runs", headers=proxy | cookie).status == 200

    worker = local.worker()
    local.stop()
    assert (local.process.returncode, worker.is_running()) == (0, False)
    local.start()
    assert [ask(local, "/api/runs", headers=headers).status for headers in (bearer, proxy | cookie)] == [200, 200]


def test_a_second_server_on_one_folder_is_refused(local, monkeypatch):
    monkeypatch.setenv("PATHTRACER_DATA_DIR", str(local.data_dir))
    monkeypatch.setenv("PATHTRACER_PORT", "0")
    second = subprocess.run([sys.executable, "app.py"], cwd=CHECKOUT, capture_output=True, text=True, timeout=60)
    assert second.stderr.startswith("Another PathTracer server is using")
