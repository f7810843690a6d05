"""A seeded cohort with known answers, for the example run, the tests and the scale benchmarks."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pathtracer_core.inputs.cohort import GeneSet

Bend = tuple[float, float, float]

SUBTYPES = ("A", "B", "C")
#: Log hazard ratio per SD of a prognostic pathway's activity. In a sex-dependent one, women have its negative.
LOG_HAZARD = 0.7

#: The planted pathways take these kinds in turn, so that a small cohort has each of the first few.
_KINDS = tuple(
    kind
    for bent in ("ring", "fold")
    for kind in ("open", "loop", "null", "prognostic", "sex-dependent", "subtype", bent, "null", "subtype", "null")
)
_TITLES = {
    "open": ("open curve", "tumours lie along a gentle arc that leads away from the normals"),
    "loop": ("loop", "tumours lie along a curve that bends back towards the normals"),
    "ring": ("closed ring", "tumours lie all the way round a ring that passes through the normals"),
    "fold": ("fold", "the curve bends back towards the normals, but tumours fill the space between its arms"),
    "null": ("null pathway", "correlated genes that are unrelated to any phenotype"),
    "prognostic": ("prognostic pathway", "the further a tumour is from the normals, the shorter survival"),
    "sex-dependent": ("sex-dependent pathway", "activity shortens survival in men and lengthens it in women"),
    "subtype": ("subtype pathway", "tumours of one subtype lie furthest from the normals"),
    "mixed": ("mixed set", "genes drawn from the whole matrix"),
}
#: The shape of each kind that is not open.
_SHAPES = {"loop": "loop", "ring": "loop", "fold": "fold", "null": "null", "mixed": "mixed"}
#: (degrees turned, width, depth) of the kinds that bend back. A loop is drawn out like a hairpin.
_BENDS = {"loop": (280, 1.5, 2.85), "ring": (375, 2.0, 2.4), "fold": (280, 1.5, 2.85)}
#: The share of a fold's tumours that lie between its arms.
_FILLING = 0.35
_MOST_PLANTED = 120
_BACKGROUND_FACTORS = 24


@dataclass(frozen=True)
class SimulatedCohort:
    """The three inputs of a run, and what was planted in them."""

    #: Genes by samples, float32, on a log scale.
    expression: pd.DataFrame
    gene_sets: dict[str, GeneSet]
    #: By sample: patient, tissue, subtype, sex, age, os_months, os_event.
    phenotype: pd.DataFrame
    #: By pathway: kind; shape (open, loop, fold, null, or mixed for a drawn set); and the effects tumour, survival
    #: and sex_interaction (each true or false) and subtype (the one that stands out, or empty).
    truth: pd.DataFrame
    #: By planted pathway: its arc, as in _BENDS, and the plane of its genes that the arc lies in.
    layouts: dict[str, tuple[Bend, np.ndarray]] = field(default_factory=dict, repr=False)


def simulate_cohort(
    n_samples: int = 400, n_pathways: int = 120, *, seed: int = 0, n_genes: int | None = None
) -> SimulatedCohort:
    """Normals and tumours in shuffled order, with up to 120 planted pathways that share no gene.

    Further pathways are drawn over all genes, with sizes like Reactome's. `n_genes` pads the matrix with
    correlated background genes: by default to 20,000 if sets are drawn, and not at all otherwise.
    """
    rng = np.random.default_rng(seed)
    phenotype, drivers = _samples(n_samples, rng)
    truth = _truth(n_pathways)
    planted = truth[truth["kind"] != "mixed"]
    ends = np.cumsum(rng.integers(15, 46, len(planted)))
    total = max(int(ends[-1]), n_genes or (20_000 if n_pathways > _MOST_PLANTED else 0))

    values = rng.standard_normal((total, n_samples), np.float32)
    members = np.split(np.arange(ends[-1]), ends[:-1])
    layouts = {}
    for rows, (name, kind, subtype) in zip(members, planted[["kind", "subtype"]].itertuples(), strict=True):
        progress = _progress(kind, subtype, phenotype, drivers, rng)
        bend = _BENDS[kind] if kind in _BENDS else _gentle_arc(rng)
        arc = _arc(kind, bend, progress, rng)
        layouts[name] = bend, _plane(len(rows), rng)
        values[rows] += layouts[name][1] @ arc
    _add_background(values[ends[-1] :], (phenotype["tissue"] == "tumour").to_numpy(), rng)
    values *= rng.uniform(0.3, 0.6, (total, 1)).astype(np.float32)
    values += rng.uniform(7, 12, (total, 1)).astype(np.float32)

    members += [_drawn_set(total, rng) for _ in range(n_pathways - len(planted))]
    genes = np.array([f"SIM{number:05}" for number in range(1, total + 1)], object)
    gene_sets = {
        name: GeneSet(tuple(genes[rows]), f"Simulated: {_TITLES[kind][1]}")
        for name, kind, rows in zip(truth.index, truth["kind"], members, strict=True)
    }
    expression = pd.DataFrame(values, pd.Index(genes, name="gene"), phenotype.index.rename(None), copy=False)
    return SimulatedCohort(expression, gene_sets, phenotype, truth, layouts)


def simulate_validation(first: SimulatedCohort, n_samples: int = 200, *, seed: int = 1) -> SimulatedCohort:
    """Other patients with the same biology, on a noisier platform that has its own scale and lacks some genes.

    About 15% of the samples are normal. Only the genes of planted pathways are measured.
    """
    rng = np.random.default_rng([seed, n_samples])
    phenotype, drivers = _samples(n_samples, rng)
    parts = []
    for name, (bend, plane) in first.layouts.items():
        kind, subtype = first.truth.loc[name, ["kind", "subtype"]]
        signal = plane @ _arc(kind, bend, _progress(kind, subtype, phenotype, drivers, rng), rng)
        parts.append(pd.DataFrame(signal + rng.normal(0, 1.3, signal.shape), list(first.gene_sets[name].genes)))
    values = pd.concat(parts).sample(frac=0.9, random_state=rng).sort_index().rename_axis("gene")
    values = values * rng.uniform(0.2, 0.8, (len(values), 1)) + rng.uniform(5, 10, (len(values), 1))
    phenotype = phenotype.rename(index=lambda name: name.replace("SIM", f"VAL{seed}"))
    phenotype["patient"] = phenotype["patient"].str.replace("SIM", f"VAL{seed}")
    expression = values.astype(np.float32).set_axis(phenotype.index.rename(None), axis=1)
    return SimulatedCohort(expression, first.gene_sets, phenotype, first.truth, first.layouts)


def _truth(n_pathways: int) -> pd.DataFrame:
    kind = pd.Series([_KINDS[i % len(_KINDS)] if i < _MOST_PLANTED else "mixed" for i in range(n_pathways)])
    number = kind.groupby(kind).cumcount()
    truth = pd.DataFrame(
        {
            "pathway": [f"Simulated {_TITLES[k][0]} {i + 1}" for k, i in zip(kind, number, strict=True)],
            "kind": kind,
            "shape": kind.map(_SHAPES).fillna("open"),
            "tumour": kind != "null",
            "subtype": np.where(kind == "subtype", np.take(SUBTYPES, number, mode="wrap"), "").astype(object),
            "survival": kind == "prognostic",
            "sex_interaction": kind == "sex-dependent",
        }
    )
    return truth.set_index("pathway")


def _samples(n_samples: int, rng: np.random.Generator) -> tuple[pd.DataFrame, dict[str, np.ndarray]]:
    """The phenotype table, and per sample the hidden traits (from 0 to 1) that set survival."""
    n_normals = min(max(round(0.15 * n_samples), 5), n_samples // 2)
    n_tumours, n_paired = n_samples - n_normals, round(0.75 * n_normals)
    n_patients = n_samples - n_paired
    traits = {kind: rng.random(n_patients) for kind in ("prognostic", "sex-dependent")}
    male = rng.random(n_patients) < 0.5
    risk = (traits["prognostic"] - 0.5) + np.where(male, 1, -1) * (traits["sex-dependent"] - 0.5)
    death = rng.exponential(50 * np.exp(-LOG_HAZARD * np.sqrt(12) * risk))
    last_seen = rng.uniform(12, 144, n_patients)

    order = rng.permutation(n_samples)
    patient = np.concatenate([np.arange(n_tumours), np.arange(n_paired), np.arange(n_tumours, n_patients)])[order]
    tumour = order < n_tumours
    names = [f"SIM-{number + 1:04}" for number in patient]
    phenotype = pd.DataFrame(
        {
            "patient": names,
            "tissue": np.where(tumour, "tumour", "normal").astype(object),
            "subtype": pd.Series(rng.choice(SUBTYPES, n_samples, p=(0.45, 0.3, 0.25))).where(tumour).to_numpy(),
            "sex": np.where(male, "male", "female").astype(object)[patient],
            "age": rng.normal(62, 10, n_patients).clip(25, 90).round()[patient],
            "os_months": (np.minimum(death, last_seen) + 0.1).round(2)[patient],
            "os_event": (death <= last_seen).astype(float)[patient],
        },
        pd.Index([name + ("-T" if t else "-N") for name, t in zip(names, tumour, strict=True)], name="sample"),
    )
    phenotype.loc[patient >= n_tumours, ["os_months", "os_event"]] = np.nan  # donors without a tumour
    return phenotype, {kind: trait[patient] for kind, trait in traits.items()}


def _progress(
    kind: str, subtype: str, phenotype: pd.DataFrame, drivers: dict[str, np.ndarray], rng: np.random.Generator
) -> np.ndarray:
    """How far along the pathway's curve each sample lies, from about 0 (normals) to 1."""
    n_samples = len(phenotype)
    if kind == "null":
        return rng.normal(0.5, 0.2, n_samples)
    progress = rng.random(n_samples)
    if kind in drivers:
        progress = 0.85 * drivers[kind] + 0.15 * progress
    if kind == "loop":
        progress **= 0.7  # most tumours are well round the bend
    if subtype:
        progress = 0.5 * progress + 0.5 * (phenotype["subtype"] == subtype).to_numpy()
    return np.where(phenotype["tissue"] == "tumour", 0.08 + 0.92 * progress, rng.normal(0.02, 0.02, n_samples))


def _arc(kind: str, bend: Bend, progress: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each sample's two coordinates on an arc of an ellipse."""
    degrees, width, depth = bend
    angle = np.radians(degrees) * (progress - 0.5)
    arc = np.stack([width * np.sin(angle), depth * (np.cos(angle) - np.cos(angle).mean())])
    if kind == "fold":
        inside = (progress > 0.08) & (rng.random(len(progress)) < _FILLING)
        arc[:, inside] *= rng.random(inside.sum())
    return arc


def _plane(n_genes: int, rng: np.random.Generator) -> np.ndarray:
    """Genes by two random axes. Most of the genes move the same way along the first, which gives a direction."""
    weights = rng.normal([[0.8 * rng.choice([-1, 1]), 0]], [[0.6, 1]], (n_genes, 2))
    plane, triangle = np.linalg.qr(weights)
    return np.sqrt(n_genes) * (plane * np.sign(np.diag(triangle)))


def _gentle_arc(rng: np.random.Generator) -> Bend:
    """As in _BENDS, for an arc of a circle that is 4.5 long."""
    degrees = rng.uniform(20, 100)
    radius = 4.5 / np.radians(degrees)
    return degrees, radius, radius


def _add_background(values: np.ndarray, tumour: np.ndarray, rng: np.random.Generator) -> None:
    """Shared factors of falling strength, as in real tissue; the strongest sets tumours apart."""
    factors = rng.standard_normal((_BACKGROUND_FACTORS, len(tumour)), np.float32)
    factors[0] = 0.7 * factors[0] + 2 * (tumour - tumour.mean())
    factors *= 0.7 * np.arange(1, _BACKGROUND_FACTORS + 1, dtype=np.float32)[:, None] ** -0.6
    for start in range(0, len(values), 256):  # in parts, so that no second matrix is held
        part = values[start : start + 256]
        part += rng.standard_normal((len(part), _BACKGROUND_FACTORS), np.float32) @ factors


def _drawn_set(n_genes: int, rng: np.random.Generator) -> np.ndarray:
    """Reactome's sets of 10 genes or more have a median of about 35, and a long tail."""
    size = min(10 + int(rng.lognormal(3.2, 1.45)), 2_400, n_genes)
    return np.sort(rng.choice(n_genes, size, replace=False))
