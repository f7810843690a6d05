"""What an .h5ad file declares, checked before any of it is read.

HDF5 can declare any size at no cost and can point at other files, and scipy follows a sparse matrix's pointers blindly.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from pathtracer_core import limits
from pathtracer_core.inputs.formats.files import InputFile
from pathtracer_core.inputs.formats.tables import CELL_BYTES

#: What h5py, anndata and scipy raise on a file that is not as it should be.
_DAMAGE = (KeyError, ValueError, TypeError, IndexError, AttributeError, RuntimeError)
_TABLES = ("obs", "var", "raw/var")
_MATRICES = ("X", "layers/", "raw/X", "raw.X")
#: By HDF5's number for each: the usual kinds of compression that h5py reads only with plug-ins.
_PLUG_INS = {32015: "zstd", 32001: "Blosc", 32026: "Blosc2", 32004: "LZ4"}


@contextmanager
def checked_store(file: InputFile) -> Iterator[tuple[Any, int]]:
    """The open file, and the bytes of all its arrays."""
    import h5py

    with file.reading(*_DAMAGE):
        try:
            store = h5py.File(file.path, "r")
        except BlockingIOError:
            raise file.error("is locked by a program that has it open. Close it there, or use a copy.") from None
        with store:
            arrays = _arrays(store, file)
            file.check(limits.UNPACKED_SIZE, max((array.nbytes for array in arrays.values()), default=0))
            for name in _TABLES:
                if isinstance(store.get(name), h5py.Group):
                    _check_table(store[name], file)
            for name, array in arrays.items():
                if name.startswith((*_TABLES, *_MATRICES)):
                    _check_compression(array, file)
                if name.startswith(_MATRICES) and name.endswith("/indptr"):
                    _check_sparse(array.parent, file)
            yield store, sum(array.nbytes for array in arrays.values())


def _arrays(group: Any, file: InputFile) -> dict[str, Any]:
    """At any depth, by their paths from the group."""
    import h5py

    links: dict[str, Any] = {}
    group.visititems_links(links.__setitem__)
    members = {name: group[name] for name, link in links.items() if isinstance(link, h5py.HardLink)}
    arrays = {name: array for name, array in members.items() if isinstance(array, h5py.Dataset)}
    if len(members) < len(links) or any(array.external or array.is_virtual for array in arrays.values()):
        raise file.error("has links in place of some of its data. Write it again as one whole .h5ad file.")
    return arrays


def _check_table(table: Any, file: InputFile) -> None:
    columns = np.atleast_1d(table.attrs.get("column-order", ())).tolist()
    if any(str(name).startswith("/") for name in (table.attrs.get("_index", ""), *columns)):
        raise ValueError("A column lies outside its table.")
    arrays = _arrays(table, file).values()
    file.check(limits.LINES, max((array.size or 0 for array in arrays), default=0))
    size = sum(array.nbytes + CELL_BYTES * (array.size or 0) * (array.dtype.kind == "O") for array in arrays)
    limits.check_memory(size, file.name, file.role)


def _check_compression(array: Any, file: InputFile) -> None:
    import h5py

    plan = array.id.get_create_plist()
    for number in (plan.get_filter(at)[0] for at in range(plan.get_nfilters())):
        if not h5py.h5z.filter_avail(number):
            raise file.error(
                f"is compressed with {_PLUG_INS.get(number, 'a plug-in')}, which PathTracer cannot unpack. "
                'Write it again with compression="gzip".'
            )


def _check_sparse(matrix: Any, file: InputFile) -> None:
    shape = sorted(map(int, matrix.attrs.get("shape", matrix.attrs.get("h5sparse_shape"))))
    if (count := matrix["indptr"].size - 1) not in shape:
        raise ValueError("The pointers do not fit the shape.")
    file.check(limits.LINES, count)
    pointers = matrix["indptr"][:].astype(np.int64)
    lengths, width = np.diff(pointers), sum(shape) - count
    stored = min(matrix["data"].size, matrix["indices"].size)
    if pointers[0] or pointers[-1] > stored or ((lengths < 0) | (lengths > width)).any():
        raise ValueError("The pointers do not fit the values.")
