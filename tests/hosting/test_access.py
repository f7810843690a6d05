"""Who gets in, on the production server."""

import json
import re
import subprocess
import sys
from urllib.parse import urlencode

import pytest

from pathtracer_core.workspace.workspace import Workspace
from server.access import MOST_FAILURES
from tests.hosting.lab import ask
from tests.serving import BEARER, CHECKOUT, TOKEN, serving

FORM = {"Content-Type": "application/x-www-form-urlencoded"}
_LIST_ROUTES = """
import json, app
print(json.dumps([[rule.rule, sorted(rule.methods)] for rule in app.create_app().server.url_map.iter_rules()]))
"""


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    """With default settings, in a folder that is open to all and holds what an earlier release left there."""
    folder = tmp_path_factory.mktemp("local")
    for path in (folder, folder / "runs", folder / "uploads", folder / "queue"):
        path.mkdir(exist_ok=True)
        path.chmod(0o755)
    with serving(folder, {"PATHTRACER_TOKEN": ""}) as server:
        yield server


def printed_token(server):
    return re.search(r"token: (\S+)", server.log)[1]


def cookie_from(answer):
    return {"Cookie": answer.headers["Set-Cookie"].split(";")[0]}


@pytest.fixture(scope="module")
def hosted(tmp_path_factory):
    environment = {"PATHTRACER_PATH_PREFIX": "/lab/pathtracer"}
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
    assert log_in(local, printed_token(local), f"?{urlencode({'next': target})}").headers["Location"] == "/"


def test_an_upload_that_begins_with_deep_json_is_refused(hosted):
    answer = ask(hosted, "/api/uploads", "POST", "[" * 100_000, BEARER | {"Content-Type": "application/json"})
    assert (answer.status, hosted.logged_a_fault) == (400, False)


def test_a_proxy_may_rename_the_host(hosted):
    public = BEARER | {"Origin": "https://lab.example"}
    for added in ({"Host": "lab.example"}, {"X-Forwarded-Host": "lab.example"}, {"Sec-Fetch-Site": "same-origin"}):
        assert ask(hosted, "/api/runs", headers=public | added).status == 200


def test_the_default_server_asks_for_the_token_and_prints_a_link_that_logs_in(local):
    assert [ask(local, path).status for path in ("/", "/api/runs", "/api/runs/x/archive")] == [401] * 3
    answer = ask(local, re.search(rf"{local.url}(/\?token=\S+)", local.log)[1])
    assert answer.headers["Location"] == "/"
    assert ask(local, "/api/runs", headers=cookie_from(answer)).status == 200
    for origin in ("http://other.example", "http://127.0.0.1:1", "null"):
        assert ask(local, "/api/runs", headers=cookie_from(answer) | {"Origin": origin}).status == 403


def test_a_link_leads_to_its_view_without_the_token(hosted):
    view = "/runs/x/pathway?name=A%26B&colour=age"
    assert ask(hosted, view.replace("&", f"&token={TOKEN}&")).headers["Location"] == f"/lab/pathtracer{view}"
    embedded = [ask(hosted, "/?token=x", headers={"Sec-Fetch-Dest": "image"}) for _ in range(MOST_FAILURES + 1)]
    assert {answer.status for answer in embedded} == {401}
    outdated = ask(hosted, f"{view}&token=outdated")
    assert (outdated.status, outdated.headers["Set-Cookie"]) == (401, None)
    assert f'action="/lab/pathtracer/login?{urlencode({"next": view})}"' in outdated.body.decode()


def test_no_other_account_can_read_the_data_folder(local, tmp_path):
    assert [path.name for path in local.data_dir.iterdir() if path.stat().st_mode & 0o077] == []
    assert local.data_dir.stat().st_mode & 0o777 == 0o755  # it was in use, perhaps for other things
    tmp_path.chmod(0o777)
    assert Workspace(tmp_path).data_dir.stat().st_mode & 0o777 == 0o700


def test_guessing_is_cut_short_and_the_token_logins_and_logouts_outlast_a_restart(local):
    token = printed_token(local)
    cookie, ended = cookie_from(log_in(local, token)), cookie_from(log_in(local, token))
    assert ask(local, "/logout", "POST", headers=ended).status == 303
    assert ask(local, "/api/runs", headers=ended).status == 401
    statuses = [
        log_in(local, "wrong", headers={"X-Forwarded-For": f"127.0.0.{n}"}).status for n in range(MOST_FAILURES + 1)
    ]
    assert statuses == [401] * MOST_FAILURES + [429]
    bearer = {"Authorization": f"Bearer {token}"}
    assert ask(local, "/api/runs", headers=bearer).status == 429
    assert ask(local, "/api/runs", headers=cookie).status == 200

    worker = local.worker()
    local.stop()
    assert (local.process.returncode, worker.is_running()) == (0, False)
    local.start()
    assert [ask(local, "/api/runs", headers=headers).status for headers in (bearer, cookie, ended)] == [200, 200, 401]


def test_a_second_server_on_one_folder_is_refused(local, monkeypatch):
    monkeypatch.setenv("PATHTRACER_DATA_DIR", str(local.data_dir))
    monkeypatch.setenv("PATHTRACER_PORT", "0")
    second = subprocess.run([sys.executable, "app.py"], cwd=CHECKOUT, capture_output=True, text=True, timeout=60)
    assert second.stderr.startswith("Another PathTracer server is using")
