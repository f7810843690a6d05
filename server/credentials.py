"""The token that people log in with, and the cookie that shows they did."""

import hashlib
import hmac
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from itsdangerous import BadData, URLSafeTimedSerializer

from pathtracer_core.workspace import disk
from server.config import Config

COOKIE_SECONDS = 30 * disk.DAY


@dataclass(frozen=True)
class Credentials:
    token: str = field(repr=False)
    #: Signs cookies. It depends on the token, so a new token logs everyone out.
    key: str = field(repr=False)
    #: Holds an empty file for each login that was ended. Logging in writes nothing, so it works on a full disk.
    logouts: Path

    @classmethod
    def load(cls, config: Config) -> "Credentials":
        """Generated at the first start, and kept in the data folder."""
        path = config.data_dir / "secrets.json"
        kept = disk.read_record(path, token=str, key=str)
        if kept is None:
            kept = {"token": secrets.token_urlsafe(24), "key": secrets.token_hex(32)}
            disk.write_record(path, kept)
        path.chmod(0o600)
        token = config.token or kept["token"]
        key = hmac.new(kept["key"].encode(), token.encode(), "sha256").hexdigest()
        return cls(token, key, disk.private_folder(config.data_dir / "logouts"))

    @property
    def cookie_name(self) -> str:
        """Cookies ignore the port, so two servers on one machine need two names."""
        return f"pathtracer-{hashlib.sha256(self.key.encode()).hexdigest()[:8]}"

    def is_token(self, given: str) -> bool:
        return hmac.compare_digest(given.strip().encode(), self.token.encode())

    def new_cookie(self) -> str:
        return URLSafeTimedSerializer(self.key, "login").dumps(secrets.token_hex(8))

    def is_cookie(self, given: str) -> bool:
        return (mark := self._logout_mark(given)) is not None and not mark.exists()

    def revoke(self, cookie: str) -> None:
        """End a login, for every copy of its cookie."""
        for old in self.logouts.iterdir():
            with suppress(FileNotFoundError):
                if time.time() - old.stat().st_mtime > COOKIE_SECONDS:
                    old.unlink()
        if mark := self._logout_mark(cookie):
            mark.touch()

    def _logout_mark(self, cookie: str) -> Path | None:
        """None unless this server signed the cookie within its lifetime."""
        try:
            return self.logouts / URLSafeTimedSerializer(self.key, "login").loads(cookie, max_age=COOKIE_SECONDS)
        except BadData:
            return None
