"""A folder or a zip with a file for each sample, read as one matrix."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np

from pathtracer_core import limits
from pathtracer_core.errors import InputError, examples
from pathtracer_core.inputs.formats.files import InputFile
from pathtracer_core.inputs.formats.layout import Layout, find_layout
from pathtracer_core.inputs.formats.matrix import Matrix
from pathtracer_core.inputs.formats.quantities import choose_quantity, split_name
from pathtracer_core.inputs.formats.tables import numbered, open_table

#: The most columns of numbers that one sample's file may have.
_WIDEST = 12


def sample_kinds(archive: InputFile, members: Sequence[InputFile]) -> dict[str, list[InputFile]]:
    """The groups of files that are laid out alike and hold one sample each, by their endings. The largest is first."""
    extensions = Counter(PurePosixPath(member.name).name.partition(".")[2] for member in members)
    archive.check(limits.SAMPLES, max(extensions.values(), default=0))
    groups = defaultdict[object, list[InputFile]](list)
    uses = Counter(PurePosixPath(member.name).name for member in members)
    for member in members:
        name = PurePosixPath(member.name).name
        with suppress(InputError), open_table(member) as table:
            if _holds_one_sample(layout := find_layout(table)):
                labels = [layout.header[place] for place in layout.labelled]
                # In a folder for each sample, each name is a kind of file: quant.sf, quant.genes.sf.
                groups[name if uses[name] > 1 else "", len(layout.header), *labels].append(member)
    kinds = sorted((kind for group in groups.values() for kind in _by_quantity(group)), key=len, reverse=True)
    kinds = [kind for kind in kinds if len(kind) > 1]
    return dict(zip(numbered(_ending(kind) or kind[0].name for kind in kinds), kinds, strict=True))


def _by_quantity(files: list[InputFile]) -> list[list[InputFile]]:
    """S1.counts and S1.FPKM.txt are laid out alike, but are two kinds of file for one sample."""
    groups = defaultdict[str, list[InputFile]](list)
    for file in files:
        groups[split_name(file.name).quantity].append(file)
    endings = {quantity: _ending(group) for quantity, group in groups.items()}
    samples = {
        PurePosixPath(file.name.removesuffix(endings[quantity])).name
        for quantity, group in groups.items()
        for file in group
    }
    return list(groups.values()) if 1 < len(samples) <= 0.75 * len(files) and "" not in samples else [files]


def sample_files(archive: InputFile, members: Sequence[InputFile]) -> tuple[list[InputFile], list[str]]:
    """The files to read, one for each sample, if there are such; and the quantities to choose from by their names."""
    kinds, settings = sample_kinds(archive, members), archive.settings
    if settings.sheet:
        # With genes and transcripts for each sample, say, a part of the name tells which to read.
        holding = (files for files in kinds.values() if all(settings.sheet in file.name for file in files))
        return kinds.get(settings.sheet) or next(holding, []), []
    largest = max(map(len, kinds.values()), default=0)
    rivals = [ending for ending, files in kinds.items() if len(files) == largest]
    quantities = {split_name(ending).quantity: files for ending, files in kinds.items() if 2 * len(files) > largest}
    if len(quantities) >= max(2, len(rivals)) and all(quantities):
        files = quantities[choose_quantity(list(quantities), settings.quantity, archive.name)]
    elif len(rivals) > 1:
        message = f"has several kinds of file for each sample: {examples(rivals)}. Choose the one to read."
        raise archive.error(message, "sheet", rivals)
    else:
        files, quantities = next(iter(kinds.values()), []), {}
    if files:
        _refuse_strays(files, members)
    return files, list(quantities)


def _ending(files: Sequence[InputFile]) -> str:
    return _shared_ending([file.name for file in files])


def _refuse_strays(group: Sequence[InputFile], members: Sequence[InputFile]) -> None:
    """A file that is named as the samples' are, by more than an extension, must not be lost for being damaged."""
    ending, names = _ending(group), {member.name for member in group}
    if re.fullmatch(r"\w?(\.\w+)?(\.gz|\.bz2|\.xz)?", ending):
        return
    for member in (member for member in members if member.name.endswith(ending) and member.name not in names):
        raise member.error(f"is damaged, or is not laid out like '{group[0].name}'. Replace or remove it.")


def _holds_one_sample(layout: Layout) -> bool:
    names = [split_name(layout.header[place]) for place in layout.measured]
    measures = sum(name.preference >= 0 and not name.sample for name in names)
    return len(names) == 1 or (len(names) <= _WIDEST and (measures > 0 or layout.form == "bare"))


def merge(archive: InputFile, members: Sequence[InputFile], parse: Callable[[InputFile], Matrix]) -> Matrix:
    """Rows are matched by their IDs. A gene that a file lacks is missing in that sample."""
    archive.check(limits.SAMPLES, len(members))
    rows: dict[tuple[str, int], int] = {}
    labels = defaultdict[str, list[str]](list)
    columns, ids, places = [], list[str](), np.empty(0, int)
    for member in members:
        matrix = parse(member)
        at = _value_column(matrix, archive)
        matrix.refuse_faults([at])
        if (own := next(iter(matrix.row_labels.values()))) != ids:
            ids, known, places = own, len(rows), _places(own, rows)
            for title, cells in matrix.row_labels.items():
                labels[title] += [cells[row] for row in np.flatnonzero(places >= known)]
            limits.check_shape(len(rows), len(members), archive.name, archive.role)
        columns.append((places, matrix.values[:, at].copy()))
    values = np.full((len(rows), len(members)), np.nan, np.float32)
    for column, (places, sample) in enumerate(columns):
        values[places, column] = sample
    several = len(matrix.columns) > 1
    archive.note(f"has a file for each of {len(members):,} samples" + several * f"; '{matrix.columns[at]}' was read")
    names, described = _names([PurePosixPath(member.name) for member in members])
    quantities = matrix.columns if several else []
    return replace(
        matrix,
        name=archive.name,
        values=values,
        columns=names,
        row_labels=dict(labels),
        column_labels=described,
        form="files",
        faults=(),
        quantities=quantities,
    )


def _value_column(matrix: Matrix, archive: InputFile) -> int:
    wanted = archive.settings.quantity
    if len(matrix.columns) == 1 or (matrix.form == "bare" and not wanted):
        return 0
    return matrix.columns.index(choose_quantity(matrix.columns, wanted, archive.name))


def _places(ids: Sequence[str], rows: dict[tuple[str, int], int]) -> np.ndarray:
    """Each ID's row in the merged matrix, which grows to hold it. An ID's second row meets other files' second."""
    seen, places = Counter[str](), []
    for name in ids:
        seen[name] += 1
        places.append(rows.setdefault((name, seen[name]), len(rows)))
    return np.array(places)


def _shared_ending(names: Sequence[str]) -> str:
    endings = (names[0][at:] for at in range(len(names[0]) + 1))
    return next(ending for ending in endings if all(name.endswith(ending) for name in names))


def _names(paths: Sequence[PurePosixPath]) -> tuple[list[str], dict[str, list[str]]]:
    """The samples' names, and what else their paths say, by which a phenotype table may know them."""
    files, folders = [path.name for path in paths], [path.parent.name for path in paths]
    stems = [re.sub(r"(\.[a-z]{2,8})?(\.gz|\.bz2|\.xz)?$", "", name, count=1) for name in files]
    # An ending that all share goes if it is more extensions or a quantity, as in S1.htseq and S1_counts.
    ending = _shared_ending(stems)
    tails = (ending[mark.start() :] for mark in re.finditer("[._]", ending))
    tail = next((tail for tail in tails if re.match(r"\.\D", tail) or split_name(tail.split(".")[0]).quantity), "")
    stems = [stem.removesuffix(tail) for stem in stems]
    distinct = (names for names in (stems, folders) if all(names) and len(set(names)) == len(paths))
    names = next(distinct, [str(path) for path in paths])
    described = {"file": files, "folder": folders, "prefix": [re.split("[._]", name)[0] for name in names]}
    return names, {title: cells for title, cells in described.items() if cells != names and len(set(cells)) > 1}
