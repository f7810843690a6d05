"""An AnnData, in memory or as an .h5ad file, as a Matrix. Nothing is made dense until its size is known to fit."""

import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Protocol, TypeGuard

import numpy as np
import pandas as pd

from pathtracer_core import limits
from pathtracer_core.errors import InputError, examples, suggestion
from pathtracer_core.findings import Finding, remark, reported
from pathtracer_core.inputs.formats.files import InputFile
from pathtracer_core.inputs.formats.hdf5_checks import checked_store
from pathtracer_core.inputs.formats.matrix import Matrix, blank_infinities, texts
from pathtracer_core.inputs.formats.tables import numbered
from pathtracer_core.settings import Settings

#: Its `Matrix.form`.
ANNDATA = "AnnData"
_MAIN = "X"
_BLOCK_VALUES = 8_000_000
#: The encodings of anndata 0.14, which number a group's members and list their names apart. Only Python 3.13 or later
#: can install a release that reads them.
_NEWEST_TABLE, _NUMBERED_LAYERS = "0.3.0", "0.2.0"


class AnnData(Protocol):
    """What is read of an `anndata.AnnData`, so that a signature can name it without importing anndata."""

    X: Any
    obs: Any
    var: Any
    layers: Any
    raw: Any


@dataclass(frozen=True)
class Annotated:
    """An AnnData whose matrices are not yet read."""

    name: str
    obs: pd.DataFrame
    #: By name, X first: what gives the matrix, observations by genes, and the table of its genes.
    layers: Mapping[str, Callable[[], tuple[Any, pd.DataFrame]]]

    def error(self, predicate: str, setting: str | None = None, choices: Any = ()) -> InputError:
        return InputError(f"'{self.name}' {predicate}", source="expression", setting=setting, choices=choices)

    def note(self, predicate: str, names: Any = ()) -> Finding:
        return remark(f"'{self.name}' {predicate}", names)

    @property
    def groupings(self) -> list[str]:
        """The columns of obs that cells could be pooled by."""
        return [str(name) for name, values in self.obs.items() if 1 < values.nunique() <= len(values) / 2]


def is_anndata(source: object) -> TypeGuard[AnnData]:
    """Whoever holds one has imported anndata, and nobody else should wait for that."""
    return "anndata" in sys.modules and isinstance(source, sys.modules["anndata"].AnnData)


def in_memory(data: AnnData) -> Annotated:
    layers: dict[str, Any] = {} if data.X is None else {_MAIN: lambda: (data.X, data.var)}
    layers |= {name: lambda name=name: (data.layers[name], data.var) for name in data.layers if name}
    if data.raw is not None:
        layers[_raw_name(layers)] = lambda: (data.raw.X, data.raw.var)
    return Annotated("expression", data.obs, layers)


@contextmanager
def on_disk(file: InputFile) -> Iterator[Annotated]:
    """Only obs, var and one matrix are ever read: graphs and embeddings can be larger than all three."""
    import h5py
    from anndata.io import read_h5ad, sparse_dataset

    def matrix(values: str, genes: str) -> Callable[[], tuple[Any, pd.DataFrame]]:
        opened = sparse_dataset if isinstance(store[values], h5py.Group) else lambda dataset: dataset
        return lambda: (opened(store[values]), _table(store[genes]))

    with checked_store(file) as (store, size):
        if "obs" not in store:
            raise file.error("is an HDF5 file, but no AnnData. Open it with scanpy, and write it as .h5ad.")
        if isinstance(store["obs"], h5py.Dataset):  # anndata before 0.7, whose files can only be read whole
            limits.check_memory(size, file.name, file.role)
            with warnings.catch_warnings(action="ignore"):
                whole = in_memory(read_h5ad(file.path))
            yield replace(whole, name=file.name)
            return
        if str(store["obs"].attrs.get("encoding-version", "")) > _NEWEST_TABLE:
            raise file.error('was written by a newer anndata than PathTracer knows. Write it with compat="0.14".')
        layers = {_MAIN: matrix("X", "var")} if "X" in store else {}
        layers |= {name: matrix(f"layers/{key}", "var") for name, key in _layer_keys(store).items()}
        if "raw/X" in store:
            layers[_raw_name(layers)] = matrix("raw/X", "raw/var")
        yield Annotated(file.name, _table(store["obs"]), layers)


def _table(group: Any) -> pd.DataFrame:
    from anndata.io import read_elem

    if group.attrs.get("encoding-version") != _NEWEST_TABLE:
        return read_elem(group)
    columns = [(name, read_elem(group[f"column_{at}"])) for at, name in enumerate(read_elem(group["columns"]))]
    name, index = columns.pop(int(group.attrs["df:index"]))
    return pd.DataFrame(dict(columns), pd.Index(index, name=name or None))


def _layer_keys(store: Any) -> dict[str, str]:
    """By each layer's name: its key in the file."""
    from anndata.io import read_elem

    if "layers" in store and store["layers"].attrs.get("encoding-version") == _NUMBERED_LAYERS:
        return {name: f"item_{at}" for at, name in enumerate(read_elem(store["layers/keys"]))}
    return {name: name for name in store.get("layers", ())}


def outline(file: InputFile) -> dict[str, list[str]]:
    """What the settings `layer` and `aggregate_by` can name; nothing for a file of another kind."""
    if file.kind != "h5ad":
        return {}
    with on_disk(file) as data:
        return {"layer": list(data.layers), "aggregate_by": data.groupings}


def _raw_name(layers: Mapping[str, object]) -> str:
    return ".raw" if "raw" in layers else "raw"


def as_matrix(data: Annotated, settings: Settings) -> Matrix:
    """Genes by samples, with obs as the samples' annotations. A sample is an observation, or a pool of them."""
    layer = settings.layer or _MAIN
    if layer not in data.layers:
        raise data.error(f"has no layer '{layer}'. {suggestion(layer, data.layers)}", "layer", data.layers)
    (stored, var), others = data.layers[layer](), [name for name in data.layers if name != layer]
    if stored.shape != (len(data.obs), len(var)) or not min(stored.shape) or stored.dtype.kind not in "biuf":
        raise data.error(f"has no number for each of its observations and genes in '{layer}'.")
    findings = [data.note(f"was read from {layer}. It has other layers", others)] if others else []
    if settings.aggregate_by:
        values, obs, pooling = _pooled(data, stored, settings)
        findings += pooling
    else:
        _check_size(data, *stored.shape)
        values, obs = np.empty(stored.shape[::-1], np.float32), data.obs
        for cells, genes, block in _blocks(stored):
            with np.errstate(over="ignore"):
                values[genes, cells] = _dense(block).T
    names = {str(title): texts(cells) for title, cells in var.items() if cells.dtype.kind == "O"}
    ordered = {str(title): cells.cat for title, cells in obs.select_dtypes("category").items() if cells.cat.ordered}
    return Matrix(
        data.name,
        values,
        texts(obs.index),
        dict(zip(numbered([str(var.index.name or ""), *names]), [texts(var.index), *names.values()], strict=True)),
        {str(title): texts(cells) for title, cells in obs.items()},
        ANNDATA,
        findings=(*findings, *blank_infinities(values, data.name)),
        label_orders={title: texts(cells.categories) for title, cells in ordered.items()},
    )


def _check_size(data: Annotated, samples: int, genes: int) -> None:
    limits.FEATURES.check(genes, data.name, "expression")
    try:
        limits.SAMPLES.check(samples, data.name, "expression")
        limits.VALUES.check(samples * genes, data.name, "expression")
        limits.check_memory(4 * samples * genes, data.name, "expression")
    except InputError as error:
        message = f"{error} Cells can also be pooled into fewer samples, by columns such as the donor."
        raise InputError(message, source="expression", setting="aggregate_by", choices=data.groupings) from None


def _blocks(stored: Any) -> Iterator[tuple[slice, slice, Any]]:
    """Observations, genes and their values, cut along the side by which the matrix is stored."""
    from scipy import sparse

    stored = stored.tocsr() if sparse.issparse(stored) else stored
    by_gene = not isinstance(stored, np.ndarray) and getattr(stored, "format", "") == "csc"
    length, width = stored.shape[:: -1 if by_gene else 1]
    step = 1 + _BLOCK_VALUES // width
    for start in range(0, length, step):
        part = slice(start, min(start + step, length))
        cells, genes = (slice(None), part) if by_gene else (part, slice(None))
        block = stored[cells, genes]
        if sparse.issparse(block):
            block.check_format()  # scipy would follow an index beyond the matrix
        yield cells, genes, block if sparse.issparse(block) else np.asarray(block)


def _dense(block: Any) -> np.ndarray:
    return block if isinstance(block, np.ndarray) else block.toarray()


def _pooled(data: Annotated, stored: Any, settings: Settings) -> tuple[np.ndarray, pd.DataFrame, list[Finding]]:
    """The sum or mean of each pool's cells, genes by pools; what each pool's cells have in common; and notes."""
    from scipy import sparse

    pool_of, obs, findings = _pools(data, settings)
    _check_size(data, len(obs), stored.shape[1])
    cells = np.flatnonzero(pool_of >= 0)
    members = sparse.csc_array((np.ones(len(cells)), (pool_of[cells], cells)), (len(obs), len(pool_of)))
    totals, are_counts = np.zeros((stored.shape[1], len(obs))), True
    for rows, genes, block in _blocks(stored):
        numbers = block if isinstance(block, np.ndarray) else block.data
        are_counts = are_counts and not ((numbers < 0) | (np.floor(numbers) < numbers)).any()
        totals[genes] += _dense(members[:, rows] @ block.astype(float)).T
    how = settings.aggregate if settings.aggregate != "auto" else "sum" if are_counts else "mean"
    if how == "mean":
        totals /= np.bincount(pool_of[cells])
    by = " and ".join(settings.aggregate_by)
    told = data.note(f"has {len(cells):,} cells pooled into {len(obs):,} samples by {by}, each the {how} of its cells")
    return totals.astype(np.float32), obs, [told, *findings]


def _pools(data: Annotated, settings: Settings) -> tuple[np.ndarray, pd.DataFrame, list[Finding]]:
    """Each cell's pool, or -1 if it is left out; a row for each pool; and what was left out."""
    by, obs = list(dict.fromkeys(settings.aggregate_by)), data.obs.rename(columns=str).reset_index(drop=True)
    for name in set(by).difference(obs.columns):
        hint = suggestion(name, data.groupings)
        raise data.error(f"has no column '{name}' in its obs. {hint}", "aggregate_by", data.groupings)
    codes = obs.groupby(by, observed=True).ngroup()
    groups = obs.groupby(codes)
    pools = groups.first().loc[:, (groups.nunique(dropna=False) == 1).all()]
    pools = pools.assign(**{numbered([*obs.columns, "n_cells"])[-1]: groups.size()})
    pools.index = pd.Index(numbered(map("_".join, zip(*(texts(pools[name]) for name in by), strict=True))))
    large = groups.size().to_numpy() >= settings.min_cells
    if not large.any():
        raise data.error(f"has no {settings.min_cells:,} cells that are alike in {examples(by)}.", "min_cells")
    findings = [
        Finding("sample", f"with fewer than {settings.min_cells:,} cells", tuple(pools.index[~large])),
        data.note("has columns that vary within a pool, and so were left out", obs.columns.difference(pools.columns)),
        data.note(f"has cells without {' or '.join(by)}, which were left out", data.obs.index[codes.isna()].map(str)),
    ]
    renumbered = np.append(np.where(large, np.cumsum(large) - 1, -1), -1)
    return renumbered[codes.fillna(-1).to_numpy(int)], pools[large], reported(*findings)
