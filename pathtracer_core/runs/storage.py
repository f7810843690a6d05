"""The stored run: JSON and NumPy arrays, written whole or not at all. docs/run-format.md describes it."""

import json
import platform
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import pandas as pd

from pathtracer_core import __version__
from pathtracer_core.errors import InputError
from pathtracer_core.findings import Finding
from pathtracer_core.inputs.clinical.record import StudyDesign
from pathtracer_core.inputs.cohort import Cohort, Correction, GeneSet, Sizes
from pathtracer_core.methods import get_method
from pathtracer_core.methods.base import Scaling
from pathtracer_core.methods.steps import restore_steps
from pathtracer_core.runs.origin import marked
from pathtracer_core.runs.run import Run
from pathtracer_core.runs.store.folders import MANIFEST, finish_replacing, flush_folder, new_folder, replace_file
from pathtracer_core.runs.store.integrity import checksums, read_array, read_small_json, verify
from pathtracer_core.runs.store.migration import earlier_design, upgrade, upgrade_run
from pathtracer_core.runs.store.packing import PackedModels, pack
from pathtracer_core.runs.tables import write_run_tables
from pathtracer_core.settings import Settings

FORMAT_VERSION = 3
STORE = "store"
_PHENOTYPE, _STUDY_DESIGN = "phenotype.json", "study_design.json"


def save_run(run: Run, folder: str | Path, *, overwrite: bool = False) -> None:
    """Write the run's tables, its manifest, and the store that `load_run` reads."""
    with new_folder(Path(folder), overwrite=overwrite) as staging, ThreadPoolExecutor(1) as pool:
        storing = pool.submit(_write_store, run, staging / STORE)
        write_run_tables(run, staging)
        manifest = _manifest(run) | {"checksums": storing.result()}
        (staging / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")


def _write_store(run: Run, store: Path) -> dict[str, str]:
    """Returns the checksums of all that will never change."""
    store.mkdir()
    models = pack(list(run.models.values()))
    for name, values in _arrays(run, models).items():
        np.save(store / f"{name}.npy", values, allow_pickle=False)
    (store / "contents.json").write_bytes(orjson.dumps({**_contents(run), "model": list(models)}))
    lasting = checksums(store.iterdir())
    (store / _PHENOTYPE).write_bytes(_phenotype(run.cohort))
    (store / _STUDY_DESIGN).write_bytes(orjson.dumps(run.study_design))
    flush_folder(store)  # while the tables are still being written
    return lasting


def load_run(folder: str | Path) -> Run:
    """Open a stored run. Its arrays are checked against their checksums, and memory-mapped."""
    manifest = read_manifest(Path(folder))
    try:
        verify(Path(folder) / STORE, manifest.get("checksums", {}))
        return marked(upgrade_run(int(manifest["format_version"]), _assemble(manifest, Path(folder) / STORE)))
    except (OSError, EOFError, ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
        raise InputError(f"The run '{Path(folder).name}' is incomplete or damaged. Restore it from a copy.") from error


def read_manifest(folder: Path) -> dict[str, Any]:
    """run.json, if this release can open the run."""
    try:
        finish_replacing(folder)
        manifest = read_small_json(folder / MANIFEST)
        version = int(manifest["format_version"])
    except (OSError, ValueError, LookupError, TypeError, OverflowError) as error:
        raise InputError(f"'{folder.name}' is not a PathTracer run: it has no readable {MANIFEST}.") from error
    if version > FORMAT_VERSION:
        raise InputError(
            f"This run was saved by a newer PathTracer (format {version}; this one reads up to {FORMAT_VERSION}). "
            "Upgrade PathTracer to open it."
        )
    return manifest


def save_phenotype(folder: Path, cohort: Cohort) -> None:
    """Replace a stored run's phenotype table, the one part of it that may change, and what the design says of it.

    The design goes first: if the table is then not written, whatever it says of absent columns is passed over.
    """
    replace_file(folder / STORE / _STUDY_DESIGN, orjson.dumps(cohort.study_design))
    replace_file(folder / STORE / _PHENOTYPE, _phenotype(cohort))


def keep_study_design(folder: Path, run: Run) -> None:
    """Store the design that a run of an earlier format got as it was opened, so that it gets one only once."""
    if not (path := folder / STORE / _STUDY_DESIGN).exists():
        with suppress(OSError):  # On a full or read-only disk it gets the same design again.
            replace_file(path, orjson.dumps(run.study_design))


def stamp(folder: Path) -> tuple[int, int]:
    """Differs after the stored run has changed."""
    status = (folder / STORE / _PHENOTYPE).stat()
    return status.st_ino, status.st_mtime_ns


def _manifest(run: Run) -> dict[str, Any]:
    packages = {name: metadata.version(name) for name in ("numpy", "scipy", "pandas", "numba")}
    return {
        "format_version": FORMAT_VERSION,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "settings": asdict(run.settings),
        "seed": run.settings.seed,
        "inputs": {role: dict(source) for role, source in run.cohort.sources.items()},
        "reading": dict(run.cohort.reading),
        "n_samples": len(run.samples),
        "n_genes": len(run.cohort.expression),
        "n_pathways": len(run.pathways),
        "versions": {"pathtracer": __version__, "python": platform.python_version(), **packages},
    }


def _arrays(run: Run, models: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    done, sizes, unlogged = run.cohort.correction, run.cohort.sizes, run.cohort.unlogged
    return {
        "expression": np.ascontiguousarray(run.cohort.expression.to_numpy()),
        "imputed": run.cohort.imputed,
        **({"batch_shifts": done.shifts.loc[run.cohort.expression.index].to_numpy()} if done else {}),
        **({"size_levels": sizes.levels, "size_factors": sizes.factors.to_numpy()} if sizes else {}),
        **({} if unlogged is None else {"unlogged": np.ascontiguousarray(unlogged.to_numpy())}),
        "scaling": np.stack([run.scaling.centre, run.scaling.spread]),
        **{f"step.{step.kind}.{name}": values for step in run.steps for name, values in step.arrays.items()},
        **{f"layer.{name}": layer.to_numpy() for name, layer in run.layers.items()},
        **{f"model.{name}": values for name, values in models.items()},
    }


def _contents(run: Run) -> dict[str, Any]:
    sizes = run.cohort.sizes
    return {
        "genes": run.cohort.expression.index.tolist(),
        "samples": run.samples.tolist(),
        "gene_sets": {
            name: [found.description, found.genes, dict(found.weights), found.size]
            for name, found in run.cohort.gene_sets.items()
        },
        "pathways": run.pathways.index.tolist(),
        "table": frame_as_columns(run.pathways),
        "layers": list(run.layers),
        "steps": {step.kind: list(step.arrays) for step in run.steps},
        "listed": run.cohort.listed,
        "origins": dict(run.cohort.origins),
        "batches": run.cohort.correction.shifts.columns.tolist() if run.cohort.correction else [],
        "sizes": sizes and {"genes": sizes.genes.tolist(), "scale": sizes.scale, "repeated": sizes.repeated},
        "floor": run.scaling.floor,
        "findings": run.findings,
        "findings_from_reading": len(run.cohort.findings),
    }


def _phenotype(cohort: Cohort) -> bytes:
    return orjson.dumps(
        [
            {
                **column,
                "derived": column["name"] in cohort.study_design.derived,
                "added": column["name"] in cohort.added,
            }
            for column in frame_as_columns(cohort.phenotype)
        ]
    )


def frame_as_columns(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """JSON has no NaN or infinity: the first is written as null, the second as text."""
    return [
        {"name": name, **_type(values), "values": [_cell(value) for value in values.tolist()]}
        for name, values in frame.items()
    ]


def _type(values: pd.Series) -> dict[str, Any]:
    if isinstance(values.dtype, pd.CategoricalDtype):
        return {"type": "object", "levels": values.cat.categories.tolist()}
    return {"type": values.dtype.name}


def _cell(value: object) -> object:
    return str(value) if value in (np.inf, -np.inf) else value


def _values(column: dict[str, Any]) -> np.ndarray:
    if np.dtype(column["type"]).itemsize > 8:
        raise ValueError("no column has values that large")
    return np.array([np.nan if value is None else value for value in column["values"]], column["type"])


def columns_as_frame(columns: list[dict[str, Any]], index: pd.Index) -> pd.DataFrame:
    typed = {column["name"]: _values(column) for column in columns}
    ordered = {column["name"]: pd.CategoricalDtype(column["levels"], True) for column in columns if "levels" in column}
    return pd.DataFrame(typed | {name: pd.Categorical(typed[name], dtype=ordered[name]) for name in ordered}, index)


def _assemble(manifest: Mapping[str, Any], store: Path) -> Run:
    contents, phenotype = (orjson.loads((store / name).read_bytes()) for name in ("contents.json", _PHENOTYPE))
    upgrade(manifest, contents, phenotype)
    arrays = {path.stem: read_array(path) for path in store.glob("[!.]*.npy")}
    samples, pathways = pd.Index(contents["samples"], name="sample"), pd.Index(contents["pathways"], name="pathway")
    findings = tuple(map(Finding.from_json, contents["findings"]))
    settings, table = Settings.from_mapping(manifest["settings"]), columns_as_frame(phenotype, samples)
    derived = tuple(column["name"] for column in phenotype if column["derived"])
    added = frozenset(column["name"] for column in phenotype if column.get("added", column["derived"]))
    if int(manifest["format_version"]) < 3 and not (store / _STUDY_DESIGN).exists():
        study_design = earlier_design(table, settings, findings, added, derived)
    else:
        study_design = StudyDesign.from_json(orjson.loads((store / _STUDY_DESIGN).read_bytes())).within(table.columns)
    cohort = Cohort(
        pd.DataFrame(arrays["expression"], pd.Index(contents["genes"], name="gene"), samples),
        table,
        {name: GeneSet(tuple(genes), text, *rest) for name, (text, genes, *rest) in contents["gene_sets"].items()},
        arrays["imputed"],
        manifest["reading"],
        manifest["inputs"],
        findings[: contents["findings_from_reading"]],
        contents["origins"],
        replace(study_design, derived=derived),
        tuple(contents.get("listed", ())),
        added,
    )
    if settings.correct_batch:
        shifts = pd.DataFrame(arrays["batch_shifts"], cohort.expression.index, contents["batches"])
        cohort = replace(
            cohort, correction=Correction(settings.correct_batch, settings.reference, len(samples), shifts)
        )
    if sized := contents.get("sizes"):
        genes, factors = pd.Index(sized["genes"], name="gene"), pd.Series(arrays["size_factors"], samples)
        sizes = Sizes(genes, arrays["size_levels"], factors, float(sized["scale"]), tuple(sized["repeated"]))
        cohort = replace(cohort, sizes=sizes, unlogged=pd.DataFrame(arrays["unlogged"], genes, samples))
    layers = {name: arrays[f"layer.{name}"] for name in contents["layers"]}
    models = PackedModels(pathways, {name: arrays[f"model.{name}"] for name in contents["model"]})
    steps = {kind: {name: arrays[f"step.{kind}.{name}"] for name in names} for kind, names in contents["steps"].items()}
    centre, spread = arrays["scaling"]
    return Run(
        cohort,
        settings,
        columns_as_frame(contents["table"], pathways),
        {name: pd.DataFrame(values, pathways, samples) for name, values in layers.items()},
        models,
        Scaling(centre, spread, contents["floor"]),
        findings,
        restore_steps(get_method(settings.method).steps, steps),
    )
