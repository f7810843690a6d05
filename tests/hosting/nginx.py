"""Debian's nginx on a loopback port, with TLS and the very `location` block that docs/hosting.md gives."""

import os
import re
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.serving import CHECKOUT, wait_for

_CONFIGURATION = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    access_log access.log;
    {temporary}
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate certificate.pem;
        ssl_certificate_key key.pem;
        {location}
    }}
}}
"""
_CERTIFY = (
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=127.0.0.1 "
    "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem"
)


@contextmanager
def behind_nginx(server, folder):
    """Yields the public address of a server whose prefix is /pathtracer. The certificate is left in `folder`."""
    places = os.pathsep.join([os.environ["PATH"], "/usr/sbin", str(Path(sys.executable).parent)])
    if not (nginx := shutil.which("nginx", path=places)):
        pytest.skip("needs nginx, which `make test` fetches on Debian")
    documented = re.search(r"location /pathtracer/ \{.*?\}", (CHECKOUT / "docs/hosting.md").read_text(), re.DOTALL)[0]
    location = documented.replace(":8050", f":{server.port}")
    temporary = " ".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    folder.mkdir()
    subprocess.run(_CERTIFY.split(), cwd=folder, check=True, capture_output=True)
    (folder / "nginx.conf").write_text(_CONFIGURATION.format(port=port, location=location, temporary=temporary))
    with subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            wait_for(lambda: (folder / "nginx.pid").exists() or process.poll() is not None, "nginx to listen")
            assert process.poll() is None
            yield f"https://127.0.0.1:{port}/pathtracer"
        finally:
            process.terminate()
