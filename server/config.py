"""How the server is set up. docs/hosting.md lists the environment variables."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from pathtracer_core.errors import InputError
from pathtracer_core.workspace.current import data_dir


@dataclass(frozen=True)
class Config:
    host: str
    port: int
    data_dir: Path
    #: Empty, or like "/lab/pathtracer".
    path_prefix: str
    token: str | None = field(repr=False)
    examples: bool

    @classmethod
    def from_environment(cls) -> "Config":
        prefix = os.environ.get("PATHTRACER_PATH_PREFIX", "").strip("/")
        if not re.fullmatch(r"[\w./~-]*", prefix, re.ASCII):
            raise InputError(f"PATHTRACER_PATH_PREFIX must be a plain path such as /pathtracer, not '{prefix}'.")
        port = os.environ.get("PATHTRACER_PORT") or "8050"
        if not (port.isdecimal() and int(port) < 65536):
            raise InputError(f"The port must be a whole number up to 65535, not '{port}'.")
        return cls(
            host=os.environ.get("PATHTRACER_HOST") or "127.0.0.1",
            port=int(port),
            data_dir=data_dir(),
            path_prefix=f"/{prefix}" if prefix else "",
            token=os.environ.get("PATHTRACER_TOKEN", "").strip() or None,
            examples=os.environ.get("PATHTRACER_EXAMPLES") != "0",
        )
