"""Who may come in. One gate stands before every route, so a new route is closed unless it is listed here."""

import re
import threading
import time
from urllib.parse import quote, unquote, urlencode

from flask import Flask, make_response, redirect, render_template, request
from werkzeug import Response

from server.credentials import COOKIE_SECONDS, Credentials

MOST_FAILURES = 10
_WINDOW_SECONDS = 60
_TOO_MANY = "Too many wrong tokens. Wait a minute and try again."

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
    def __init__(self, credentials: Credentials) -> None:
        self._credentials = credentials
        self._failures = _Failures()

    def install(self, server: Flask) -> None:
        # Ahead of Dash's own hooks, which would otherwise run for strangers.
        server.before_request_funcs.setdefault(None, []).insert(0, self._check)
        server.after_request(_add_headers)
        server.add_url_rule("/healthz", "healthz", lambda: _text("ok", 200))
        server.add_url_rule("/login", "login", self._login, methods=["GET", "POST"])
        server.add_url_rule("/logout", "logout", self._logout, methods=["POST"])

    def _check(self) -> Response | None:
        if _is_from_another_site():
            return _text("Requests from other sites are refused.", 403)
        # Not for an image or a frame, by which any web page could use up the attempts.
        is_visit = request.method == "GET" and request.headers.get("Sec-Fetch-Dest", "document") == "document"
        if is_visit and "token" in request.args:
            return self._follow_link()
        if request.endpoint in ("healthz", "login") or self._is_logged_in():
            return None
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            status = self._judge(token)
            return None if status == 200 else _text(_TOO_MANY if status == 429 else "The token is wrong.", status)
        if request.method == "GET" and "text/html" in request.headers.get("Accept", ""):
            return redirect(_login_address())
        return _text("Log in, or send the token as 'Authorization: Bearer'.", 401)

    @property
    def _cookie(self) -> str:
        return request.cookies.get(self._credentials.cookie_name, "")

    def _is_logged_in(self) -> bool:
        return self._credentials.is_cookie(self._cookie)

    def _judge(self, token: str) -> int:
        return self._failures.judge(request.remote_addr, self._credentials.is_token(token))

    def _follow_link(self) -> Response:
        """Any address with ?token= logs in. It leads on without the token, so that none is copied with a view."""
        return _onward() if self._is_logged_in() else self._admit(request.args["token"])

    def _login(self) -> Response:
        if request.method == "POST":
            return self._admit(request.form.get("token", ""))
        return _onward() if self._is_logged_in() else _login_page()

    def _admit(self, token: str) -> Response:
        status = self._judge(token)
        if status != 200:
            return _login_page(status, _TOO_MANY if status == 429 else "That is not this server's token.")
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
        self._credentials.revoke(self._cookie)
        response = redirect(f"{request.script_root}/login", 303)
        response.delete_cookie(self._credentials.cookie_name, path=request.script_root or "/")
        return response


def _is_from_another_site() -> bool:
    if request.origin is None:
        return False
    # A proxy may hide the name that the browser used. The browser's own verdict cannot be forged by a page.
    if request.headers.get("Sec-Fetch-Site") == "same-origin":
        return False
    ours = {request.host, request.headers.get("X-Forwarded-Host", "").split(",")[0].strip()} - {""}
    return request.origin.partition("://")[2] not in ours


def _wanted() -> str:
    """The page that this request is after, without the token."""
    if request.endpoint == "login":
        return request.args.get("next", "/")
    parts = request.query_string.decode("latin-1").split("&")
    query = "&".join(part for part in parts if unquote(part.partition("=")[0]) != "token")
    return f"{quote(request.path)}?{query}".removesuffix("?")


def _login_address() -> str:
    return f"{request.script_root}/login?{urlencode({'next': _wanted()})}"


def _login_page(status: int = 200, error: str | None = None) -> Response:
    return make_response(render_template("login.html", action=_login_address(), error=error), status)


def _onward() -> Response:
    """To the page that was asked for, if it is one of ours."""
    wanted = _wanted()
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
