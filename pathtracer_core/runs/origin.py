"""The run behind a bare table of scores, so that scores which were made from an outcome are not tested against it."""

import threading
from dataclasses import replace
from uuid import uuid4

import numpy as np
import pandas as pd
from cachetools import LRUCache

from pathtracer_core.inputs.cohort import Cohort
from pathtracer_core.methods.base import Scaling
from pathtracer_core.runs.run import Run

#: The key in a frame's `attrs`, which pandas hands on to its copies and parts.
_MARK = "pathtracer_origin"
#: The latest runs without their arrays, since a table of scores may well outlive its run.
_OUTLINES: LRUCache[str, Run] = LRUCache(256)
_LOCK = threading.Lock()


def _outline(run: Run) -> Run:
    """Only what a test of scores needs. It is built afresh, so that it holds no matrix and no stored file open."""
    cohort = Cohort(pd.DataFrame(columns=run.samples), run.cohort.phenotype, {}, study_design=run.study_design)
    scaling = Scaling(np.empty(0), np.empty(0), run.scaling.floor)
    return Run(cohort, run.settings, run.pathways, {}, {}, scaling, ())


def marked(run: Run) -> Run:
    """The run, with a mark on its tables of scores if they have seen a column of the phenotype."""
    if run.method.supervised or run.method.needs_reference:
        key = uuid4().hex
        with _LOCK:
            _OUTLINES[key] = _outline(run)
        for name, layer in run.layers.items():
            layer.attrs[_MARK] = f"{key} {name}"
    return run


def of_frame(source: pd.DataFrame, table: pd.DataFrame) -> tuple[Run, str] | None:
    """The run that marked this frame, cut to its pathways and with its scores; and their layer."""
    key, _, layer = str(source.attrs.get(_MARK)).partition(" ")
    with _LOCK:
        run = _OUTLINES.get(key)
    if run is None or not table.columns.isin(run.samples).all():
        return None
    scores = table.reindex(columns=run.samples)
    layers = dict.fromkeys((layer, run.testable_layer), scores)
    return replace(run, pathways=run.pathways.reindex(table.index), layers=layers), layer
