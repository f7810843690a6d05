"""Thousands of small, ragged models as a few flat arrays."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from pathtracer_core.methods.base import Model

_SHAPES = ".shapes"


def pack(models: Sequence[Model]) -> dict[str, np.ndarray]:
    """For each key of the models: all values end to end, and each model's shape."""
    packed = {}
    for key in models[0]:
        parts = [np.asarray(model[key]) for model in models]
        packed[key] = np.concatenate([part.ravel() for part in parts])
        packed[key + _SHAPES] = np.array([part.shape for part in parts], np.int64)
    return packed


class PackedModels(Mapping[str, Model]):
    """The models in `pack`'s arrays, by pathway, cut out when asked for."""

    def __init__(self, pathways: pd.Index, packed: Mapping[str, np.ndarray]) -> None:
        self._pathways = pathways
        self._parts = {}
        for key in (key for key in packed if not key.endswith(_SHAPES)):
            shapes = packed[key + _SHAPES]
            starts = np.concatenate([[0], shapes.prod(axis=1).cumsum()])
            if len(shapes) != len(pathways) or starts[-1] != len(packed[key]) or (shapes < 0).any():
                raise ValueError(f"the shapes of '{key}' do not fit its values")
            self._parts[key] = (packed[key], shapes, starts)

    def __getitem__(self, pathway: str) -> Model:
        row = self._pathways.get_loc(pathway)
        return {
            key: values[starts[row] : starts[row + 1]].reshape(shapes[row])
            for key, (values, shapes, starts) in self._parts.items()
        }

    def __iter__(self) -> Iterator[str]:
        return iter(self._pathways)

    def __len__(self) -> int:
        return len(self._pathways)
