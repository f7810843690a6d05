import re

from tests.serving import CHECKOUT


def settings_in(*paths):
    return {name for path in paths for name in re.findall(r"PATHTRACER_[A-Z_]*[A-Z]\b", path.read_text())}


def test_compose_passes_every_setting():
    sources = [
        path for folder in ("pathtracer_core", "server", "docs") for path in (CHECKOUT / folder).rglob("*.[pm][yd]")
    ]
    passed = re.findall(r"(?:^ +- |\$\{)(\w+)", (CHECKOUT / "compose.yaml").read_text(), re.MULTILINE)
    assert {"PATHTRACER_TOKEN", "PATHTRACER_MAX_CELLS"} < settings_in(*sources)
    assert (settings_in(*sources) | {"TZ"}) - set(passed) == set()
