"""The token that people log in with, and the cookie that shows they did."""

import hashlib
import hmac
import secrets
from dataclasses import dataclass, field

from itsdangerous import BadData, URLSafeTimedSerializer

from pathtracer_core.workspace import disk
from server.config import Config

COOKIE_SECONDS = 30 * disk.DAY


@dataclass(frozen=True)
class Credentials:
    token: str = field(repr=False)
    #: Signs cookies. It depends on the token, so a new token logs everyone out.
    key: str = field(repr=False)

    @classmethod
    def load(cls, config: Config) -> "Credentials":
        """Generated at the first start, and kept in the data folder."""
        path = config.data_dir / "secrets.json"
        kept = disk.read_record(path)
        if kept is None:
            kept = {"token": secrets.token_urlsafe(24), "key": secrets.token_hex(32)}
            disk.write_record(path, kept)
            path.chmod(0o600)
        token = config.token or kept["token"]
        return cls(token, hmac.new(kept["key"].encode(), token.encode(), "sha256").hexdigest())

    @property
    def cookie_name(self) -> str:
        """Cookies ignore the port, so two servers on one machine need two names."""
        return f"pathtracer-{hashlib.sha256(self.key.encode()).hexdigest()[:8]}"

    def is_token(self, given: str) -> bool:
        return hmac.compare_digest(given.strip().encode(), self.token.encode())

    def new_cookie(self) -> str:
        return URLSafeTimedSerializer(self.key, "login").dumps(secrets.token_hex(8))

    def is_cookie(self, given: str) -> bool:
        try:
            URLSafeTimedSerializer(self.key, "login").loads(given, max_age=COOKIE_SECONDS)
        except BadData:
            return False
        return True
