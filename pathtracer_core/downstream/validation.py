"""A run's effects against those of its frozen scores in other cohorts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pathtracer_core.errors import InputError
from pathtracer_core.runs.cohorts.attached import DISCOVERY, POOLED, ValidationCohort
from pathtracer_core.runs.ranking import LEVEL
from pathtracer_core.stats.adjust import adjust
from pathtracer_core.stats.models.design import Design
from pathtracer_core.stats.pooling import DIFFER_BELOW, cohorts_differ, pool, replication_p

#: The rules for carrying a pathway forward, by the discovery column that must be under the level.
CARRIED = {"p": f"p < {LEVEL} in discovery", "fdr": f"FDR < {LEVEL} in discovery", "all": "All pathways"}
REPLICATED, OPPOSITE, UNCONFIRMED, DIFFERING, UNTESTED, LEFT = (
    "replicated",
    "opposite",
    "not replicated",
    "cohorts differ",
    "untested",
    "not carried",
)
#: By kind of outcome: the effect as it is shown, and whether that is the exponential of the coefficient.
EFFECTS = {"survival": ("Hazard ratio", True), "binary": ("Odds ratio", True), "continuous": ("Slope", False)}

_OUTCOMES = {"survival": "survival", "binary": "two groups", "continuous": "a number"}
_MODELS = {"survival": "Cox", "binary": "logistic", "continuous": "linear"}


@dataclass(frozen=True, eq=False)
class Validation:
    """Discovery chooses what to test and which sign to expect. It is never pooled, as its hits are overstated."""

    #: The run's own tests and their model.
    discovery: pd.DataFrame
    design: Design
    cohorts: Sequence[ValidationCohort]
    carried: str = "p"
    #: The filter and the follow-up cap of the discovery model, for the methods paragraph.
    subset: Sequence[str] = ()
    cap: float | None = None

    def __post_init__(self) -> None:
        if not self.cohorts:
            raise InputError("Choose at least one cohort to validate in.")
        for cohort in self.cohorts:
            if cohort.design.kind != self.design.kind:
                ours, theirs = _OUTCOMES[self.design.kind], _OUTCOMES[cohort.design.kind]
                raise InputError(
                    f"The discovery outcome is {ours}, but that of '{cohort.name}' is {theirs}. "
                    "Choose another outcome, or leave that cohort out."
                )

    @cached_property
    def _tests(self) -> list[pd.DataFrame]:
        """An effect that has no valid p loses its standard error, which keeps it out of the pool."""
        return [cohort.tests.assign(se=lambda tests: tests["se"].where(tests["p"].notna())) for cohort in self.cohorts]

    @cached_property
    def pooled(self) -> pd.DataFrame:
        coef, se = (pd.concat([tests[name] for tests in self._tests], axis=1) for name in ("coef", "se"))
        counts = {
            name: sum(tests[name].where(tests["se"].notna(), 0) for tests in self._tests) for name in ("n", "events")
        }
        pooled = pool(coef, se).assign(**counts)
        # One cohort needs no pooling, and its own test allows for a small sample.
        for tests in self._tests:
            alone = (pooled["cohorts"] == 1) & tests["se"].notna()
            pooled.loc[alone, ["ci_low", "ci_high", "p"]] = tests.loc[alone, ["ci_low", "ci_high", "p"]]
        return pooled

    @cached_property
    def pathways(self) -> pd.DataFrame:
        """Every pathway's effects and verdict, those that replicate first. The FDR is over those carried forward."""
        found, pooled = self.discovery, self.pooled
        carried = found["coef"].notna() & (True if self.carried == "all" else found[self.carried] < LEVEL)
        p = replication_p(pooled)
        fdr = adjust(p.where(carried).to_numpy(), "bh")
        alike = np.sign(found["coef"]) == np.sign(pooled["coef"])
        cases = {
            LEFT: ~carried,
            UNTESTED: p.isna(),
            DIFFERING: (fdr >= LEVEL) & cohorts_differ(pooled),
            UNCONFIRMED: fdr >= LEVEL,
            OPPOSITE: ~alike,
        }
        verdict = np.select(list(cases.values()), list(cases), REPLICATED).astype(object)
        each = {
            f"{name} ({cohort.name})": tests[name]
            for cohort, tests in zip(self.cohorts, self._tests, strict=True)
            for name in ("coef", "se")
        }
        own = found[["coef", "se", "p", "fdr"]].add_suffix("_discovery")
        table = pd.concat([own, pooled.assign(p_replication=p, fdr=fdr, verdict=verdict), pd.DataFrame(each)], axis=1)
        return table.iloc[np.lexsort((p.fillna(2), ~carried, verdict != REPLICATED))]

    def effects(self, pathway: str) -> pd.DataFrame:
        """The rows of a forest plot: discovery, each cohort, and the pool."""
        rows = [table.loc[pathway] for table in (self.discovery, *self._tests, self.pooled)]
        names = pd.Index([DISCOVERY, *(cohort.name for cohort in self.cohorts), POOLED], name="cohort")
        table = pd.DataFrame(rows, names)[["n", "events", "coef", "se", "ci_low", "ci_high", "p", "tau2", "i2"]]
        weights = 1 / (table["se"].iloc[1:-1].to_numpy() ** 2 + np.nan_to_num(table["tau2"].iloc[-1]))
        return table.assign(weight=[np.nan, *(weights / (np.nansum(weights) or 1)), np.nan])

    @property
    def paragraph(self) -> str:
        """For the methods section of a paper."""
        verdicts, name = self.pathways["verdict"], EFFECTS[self.design.kind][0].lower()
        chosen = "all pathways" if self.carried == "all" else f"the pathways with {CARRIED[self.carried]}"
        limits = "".join(f", only {text}" for text in self.subset) + (f", censored at {self.cap:g}" if self.cap else "")
        pooling = (
            " Effects were pooled over these cohorts, without the discovery cohort, by a random-effects model (REML). "
            "Pooled intervals and p-values were by the Hartung-Knapp method, or by the normal approximation where that "
            "was more cautious. Replication was judged by the normal approximation unless the cohorts differed "
            f"(Cochran's Q, p < {DIFFER_BELOW}), and then by the pooled p."
        )
        return (
            f"Scores were validated in {'; '.join(map(_described, self.cohorts))}. In each, every gene was given the "
            "mean and SD that it had among comparable discovery samples, unmeasured genes were predicted from the "
            f"discovery samples, and scores were computed with no refitting. The {name} per SD of each score was "
            f"estimated by {_MODELS[self.design.kind]} regression.{pooling * (len(self.cohorts) > 1)}"
            f" Discovery tested {_model(self.design)}{limits}, and {chosen} were carried forward "
            f"({(verdicts != LEFT).sum():,}). Of these, {(verdicts == REPLICATED).sum():,} replicated, with the "
            f"discovery effect's sign and a Benjamini-Hochberg FDR below {LEVEL} over those carried forward."
        )


def _model(design: Design) -> str:
    adjusted = f", adjusting for {', '.join(name for name, _ in design.terms)}" if design.terms else ""
    return " and ".join(design.columns) + adjusted


def _described(cohort: ValidationCohort) -> str:
    design = cohort.design
    counted = {"survival": "events", "binary": "cases"}.get(design.kind)
    events = f", {design.response.sum():,.0f} {counted}" if counted else ""
    only = f", only {' and '.join(cohort.settings.subset)}" if cohort.settings.subset else ""
    like = only + (f", matched to {' and '.join(cohort.like)}" if cohort.like else "")
    return (
        f"{cohort.name} ({len(design.rows):,} samples{events}, {cohort.measured.sum():,} genes{like}; {_model(design)})"
    )
