"""Who may come in. One gate stands before every route, so a new route is closed unless it is listed here."""

import re
import threading
import time
from urllib.parse import quote, urlencode

from flask import Flask, g, make_response, redirect, render_template, request
from werkzeug import Response

from server.config import Config, is_loopback
from server.credentials import COOKIE_SECONDS, Credentials

MOST_FAILURES = 10
_WINDOW_SECONDS = 60
_TOO_MANY = "Too many wrong tokens. Wait a minute and try again."

_PROXY_HEADER = re.compile(r"forwarded|via|x-forwarded-.*|x-real-ip|(cf-connecting|true-client)-ip", re.IGNORECASE)
_HEADERS = {
    # Dash and Plotly need inline code. The policy is here so that no page can reach another host.
    "Content-Security-Policy": (
        "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; "
        "frame-ancestors 'self'; form-action 'self'; base-uri 'self'; object-src 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class _Failures:
    """Recent wrong tokens, by the address that connected. A forwarded address could be made up."""

    def __init__(self) -> None:
        self._recent: list[tuple[float, str | None]] = []
        self._lock = threading.Lock()

    def judge(self, address: str | None, correct: bool) -> int:
        """The HTTP status for this attempt. Past the limit even the right token waits, or guessing could go on."""
        with self._lock:
            now = time.monotonic()
            self._recent = [failure for failure in self._recent if now - failure[0] < _WINDOW_SECONDS]
            if sum(known == address for _, known in self._recent) >= MOST_FAILURES:
                return 429
            if not correct:
                self._recent.append((now, address))
            return 200 if correct else 401


class Gate:
    def __init__(self, config: Config, credentials: Credentials) -> None:
        self._config = config
        self._credentials = credentials
        self._failures = _Failures()

    def install(self, server: Flask) -> None:
        # Ahead of Dash's own hooks, which would otherwise run for strangers.
        server.before_request_funcs.setdefault(None, []).insert(0, self._check)
        server.after_request(_add_headers)
        server.add_url_rule("/healthz", "healthz", lambda: _text("ok", 200))
        server.add_url_rule("/login", "login", self._login, methods=["GET", "POST"])
        server.add_url_rule("/logout", "logout", self._logout, methods=["POST"])

    def _needs_token(self) -> bool:
        return self._config.always_needs_token or any(_PROXY_HEADER.fullmatch(name) for name, _ in request.headers)

    def _check(self) -> Response | None:
        needs_token = self._needs_token()
        # A web page can point its own host name at 127.0.0.1, and would then count as the same origin.
        if not needs_token and not is_loopback(re.sub(r":\d+$", "", request.host).strip("[]")):
            return _text("This server answers only to localhost. Set PATHTRACER_TOKEN to use another name.", 403)
        if _is_from_another_site(proxied=needs_token):
            return _text("Requests from other sites are refused.", 403)
        if not needs_token or request.endpoint in ("healthz", "login"):
            return None
        return self._refusal()

    def _refusal(self) -> Response | None:
        if self._credentials.is_cookie(request.cookies.get(self._credentials.cookie_name, "")):
            g.logged_in = True
            return None
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            status = self._judge(token)
            return None if status == 200 else _text(_TOO_MANY if status == 429 else "The token is wrong.", status)
        if request.method == "GET" and "text/html" in request.headers.get("Accept", ""):
            wanted = f"{quote(request.path)}?{request.query_string.decode('latin-1')}".removesuffix("?")
            return redirect(f"{request.script_root}/login?{urlencode({'next': wanted})}")
        return _text("Log in, or send the token as 'Authorization: Bearer'.", 401)

    def _judge(self, token: str) -> int:
        return self._failures.judge(request.remote_addr, self._credentials.is_token(token))

    def _login(self) -> Response:
        if request.method != "POST":
            return make_response(render_template("login.html")) if self._needs_token() else _onward()
        status = self._judge(request.form.get("token", ""))
        if status != 200:
            error = _TOO_MANY if status == 429 else "That is not this server's token."
            return make_response(render_template("login.html", error=error), status)
        response = _onward()
        response.set_cookie(
            self._credentials.cookie_name,
            self._credentials.new_cookie(),
            max_age=COOKIE_SECONDS,
            path=request.script_root or "/",
            httponly=True,
            samesite="Lax",
            secure=request.headers.get("X-Forwarded-Proto") == "https" or (request.origin or "").startswith("https:"),
        )
        return response

    def _logout(self) -> Response:
        response = redirect(f"{request.script_root}/login", 303)
        response.delete_cookie(self._credentials.cookie_name, path=request.script_root or "/")
        return response


def _is_from_another_site(*, proxied: bool) -> bool:
    if request.origin is None:
        return False
    # A proxy may hide the name that the browser used. The browser's own verdict cannot be forged by a page.
    if proxied and request.headers.get("Sec-Fetch-Site") == "same-origin":
        return False
    ours = {request.host, request.headers.get("X-Forwarded-Host", "").split(",")[0].strip()} - {""}
    return request.origin.partition("://")[2] not in ours


def _onward() -> Response:
    """To the page that was asked for, if it is one of ours."""
    wanted = request.args.get("next", "")
    ours = re.fullmatch(r"/(?![/\\])[!-~]*", wanted)
    return redirect(request.script_root + (wanted if ours else "/"), 303)


def _text(message: str, status: int) -> Response:
    headers = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": str(_WINDOW_SECONDS)}}.get(status)
    return Response(message + "\n", status, headers, mimetype="text/plain")


def _add_headers(response: Response) -> Response:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    response.headers.setdefault("Cache-Control", "no-store")
    return response
