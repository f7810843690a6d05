"""Logs that hold no patient data."""

import logging
import traceback
from typing import Any

from pathtracer_core.findings import LOG


class WithoutValues(logging.Formatter):
    """An exception's message can quote a sample's name or a cell, so only its type and its place are written."""

    def formatException(self, ei: Any) -> str:
        kind, _, trace = ei
        return "".join(traceback.format_tb(trace)) + kind.__name__


def start_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(WithoutValues("%(asctime)s %(levelname)s %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("pathtracer").setLevel(logging.INFO)
    # Findings and libraries' warnings quote names and values.
    LOG.setLevel(logging.ERROR)
    logging.captureWarnings(True)
    logging.getLogger("py.warnings").setLevel(logging.ERROR)
