"""The controls of a Kaplan-Meier figure, on whichever page it stands."""

from enum import StrEnum
from typing import Any

from pages.components.choices import ONLY
from pages.components.controls import Choice, Switch
from pages.components.models import ENDPOINT, groupings, has_endpoints
from pages.components.panels import slot
from pages.components.view import View
from pathtracer_core.stats.survival.splits import SPLITS


class Shared(StrEnum):
    CODING = "endpoint-controls"
    SUMMARY = "endpoint-summary"


SPLIT = Choice("split", "Split", SPLITS)
WITHIN = Choice("within", "Within each", groupings, blank="All together")
BANDS = Switch("bands", "95% bands", True)


def endpoint_controls(view: View) -> list[Any]:
    return [
        ENDPOINT.render(view, w=190) if has_endpoints(view) else None,
        slot(Shared.CODING, view),
        ONLY.render(view, w=140, placeholder="All samples"),
    ]
