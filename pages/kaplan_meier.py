"""The controls of a Kaplan-Meier figure, on whichever page it stands."""

from enum import StrEnum
from typing import Any

from pages.choices import ONLY
from pages.controls import Choice, Switch
from pages.models import CAP, ENDPOINT, groupings, has_endpoints
from pages.panels import slot
from pages.view import View
from pathtracer_core.stats.splits import SPLITS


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
        CAP.render(view, w=96, placeholder="None", hideControls=True),
        ONLY.render(view, w=200, placeholder="All samples"),
    ]
