"""The typed result of scoring a cohort."""

import html
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pathtracer_core.errors import InputError, suggestion
from pathtracer_core.findings import Finding
from pathtracer_core.inputs.clinical.numbers import without_codes
from pathtracer_core.inputs.clinical.record import StudyDesign
from pathtracer_core.inputs.cohort import Cohort
from pathtracer_core.inputs.columns import reference_groups
from pathtracer_core.methods import get_method
from pathtracer_core.methods.base import Method, Model, Scaling, Trace
from pathtracer_core.methods.steps import Step
from pathtracer_core.settings import Settings

_SUMMARY_COLUMNS = ("n_genes", "auc", "fdr_reference", "fdr_specific", "direction", "shape", "coef", "fdr")


def member_rows(cohort: Cohort, scaling: Scaling, names: Iterable[str]) -> dict[str, np.ndarray]:
    """Each pathway's rows in the expression matrix, less the genes that the method cannot scale."""
    usable, rows = scaling.spread > 0, cohort.set_rows
    return {name: rows[name][usable[rows[name]]] for name in names}


def member_weights(cohort: Cohort, members: Mapping[str, np.ndarray]) -> list[np.ndarray]:
    """For each pathway, the weights of those rows. They are 1 in a gene set without weights."""
    genes = cohort.expression.index
    given = ((cohort.gene_sets[name].weights, rows) for name, rows in members.items())
    return [
        np.array([weights[gene] for gene in genes[rows]]) if weights else np.ones(len(rows)) for weights, rows in given
    ]


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """Scores, their statistics, and all that is needed to draw them and to place new samples."""

    cohort: Cohort
    settings: Settings
    #: One row per scored pathway, indexed by name.
    pathways: pd.DataFrame
    #: Pathways by samples, for each of the method's layers.
    layers: Mapping[str, pd.DataFrame]
    models: Mapping[str, Model]
    scaling: Scaling
    #: What was dropped or changed, in reading and in scoring.
    findings: tuple[Finding, ...]
    #: The method's steps, if it has any, as fitted on the whole matrix.
    steps: tuple[Step, ...] = ()

    @cached_property
    def _answers(self) -> dict[Hashable, Any]:
        """What `caching.per_run` keeps for this run."""
        return {}

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_answers"}

    def __repr__(self) -> str:
        return f"<{self.method.title} run: {len(self.pathways):,} pathways, {len(self.samples):,} samples>"

    def _repr_html_(self) -> str:
        """For Jupyter: what was asked, the best pathways and the findings."""
        from pathtracer_core.runs.ranking import ranked

        given = {name: getattr(self.settings, name) for name in ("reference", "survival", "outcome")}
        asked = html.escape("".join(f"; {name} {value}" for name, value in given.items() if value))
        found = "".join(f"<li>{html.escape(str(finding))}</li>" for finding in self.findings)
        best = ranked(self).head().filter(_SUMMARY_COLUMNS).rename_axis(None)
        return (
            f"<p><b>{repr(self)[1:-1]}</b>{asked}</p>{best.to_html(float_format='{:.3g}'.format, na_rep='', border=0)}"
            f"<details><summary>Findings: {len(self.findings)}</summary>"
            f"<ul>{found}</ul></details>"
        )

    @property
    def method(self) -> Method:
        return get_method(self.settings.method)

    @property
    def scores(self) -> pd.DataFrame:
        """The main score, pathways by samples: cross-validated, where scores have seen an outcome."""
        return self.layers[self.testable_layer]

    @property
    def testable_layer(self) -> str:
        """The layer to show against a phenotype: cross-validated, where scores have seen an outcome."""
        return "scores_cv" if self.method.supervised else "scores"

    @property
    def component_layers(self) -> list[str]:
        """The main score's layer, and one for each further component."""
        return ["scores", *self.method.component_layers[: (self.settings.components or 1) - 1]]

    @property
    def loops_tested(self) -> bool:
        """Whether `p_loop` has values. Runs of format 1 were not tested: any of their folds may be a loop."""
        return self.method.finds_loops and bool(self.pathways["p_loop"].notna().any())

    @property
    def samples(self) -> pd.Index:
        return self.cohort.expression.columns

    @cached_property
    def phenotype(self) -> pd.DataFrame:
        return without_codes(self.cohort.phenotype, self.study_design)

    @property
    def study_design(self) -> StudyDesign:
        """What the phenotype's columns mean to every test of this run."""
        return self.cohort.study_design

    @cached_property
    def references(self) -> np.ndarray | None:
        """Which samples are references; None for a run without a reference group."""
        return reference_groups(self.phenotype, self.settings.reference)[0] if self.settings.reference else None

    def rows(self, pathway: str) -> np.ndarray:
        """The pathway's rows in the expression matrix."""
        if pathway not in self.pathways.index:
            raise InputError(f"This run has no pathway '{pathway}'. {suggestion(pathway, self.pathways.index)}")
        rows = self.cohort.expression.index.get_indexer(self.cohort.gene_sets[pathway].genes)
        return rows[self.scaling.spread[rows] > 0]

    def genes(self, pathway: str) -> pd.Index:
        return self.cohort.expression.index[self.rows(pathway)]

    def weights(self, pathway: str) -> np.ndarray:
        """The weights that the pathway's gene set gives its genes."""
        return member_weights(self.cohort, {pathway: self.rows(pathway)})[0]

    def block(self, pathway: str, expression: pd.DataFrame | None = None) -> np.ndarray:
        """The pathway's scaled expression, genes by samples: the run's own, or from a matrix aligned with it."""
        values = (self.cohort.expression if expression is None else expression).to_numpy()
        return self.scaling.apply(values, self.rows(pathway))

    def trace(self, pathway: str, expression: pd.DataFrame | None = None) -> Trace:
        """The pathway's curves with samples on them."""
        if self.method.trace is None:
            raise InputError(f"{self.method.title} fits no curves. Use PathTracer or Pathifier to see them.")
        return self.method.trace(self.block(pathway, expression), self.models[pathway])

    def pathway_loadings(self, pathway: str) -> pd.DataFrame:
        """Genes by components: loading, loading_pc2, ... There are no columns for a method without loadings."""
        genes = self.genes(pathway).rename("gene")
        if not self.method.has_loadings:
            return pd.DataFrame(index=genes)
        loadings = self.models[pathway]["loadings"]
        columns = ["loading", *(f"loading_pc{number}" for number in range(2, loadings.shape[1] + 1))]
        return pd.DataFrame(loadings, index=genes, columns=columns)

    @property
    def loadings(self) -> pd.DataFrame:
        """The loadings of all pathways, in long form."""
        parts = {pathway: self.pathway_loadings(pathway) for pathway in self.pathways.index}
        return pd.concat(parts, names=["pathway"]).reset_index()

    @property
    def skipped(self) -> pd.DataFrame:
        """Every pathway, gene and sample left out, and why."""
        return findings_table(finding for finding in self.findings if finding.left_out)


def findings_table(findings: Iterable[Finding]) -> pd.DataFrame:
    """One row for each name in the findings."""
    rows = [(finding.kind, name, finding.reason) for finding in findings for name in finding.names]
    return pd.DataFrame(rows, columns=["kind", "name", "reason"])
