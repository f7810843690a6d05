"""Each kind of result in the one form that a map draws."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pathtracer_core.downstream.loops.shapes import by_evidence
from pathtracer_core.downstream.screens import titles
from pathtracer_core.runs.caching import per_run
from pathtracer_core.runs.ranking import LEVEL, best_first, ranked
from pathtracer_core.runs.run import Run
from pathtracer_core.runs.themes import common_genes, lineages, one_per_theme, with_themes

#: The trend of a pathway with nothing to show.
NO_TREND = "none"
_OF_GENES = {"up": "Genes up", "down": "Genes down", "mixed": "Genes go both ways", NO_TREND: "Does not stand out"}


@dataclass(frozen=True, eq=False)
class MapResult:
    run: Run
    #: Best first, by pathway: `hit`, `trend`, `fdr`, `title`, `theme` and, given a hierarchy, `category`.
    table: pd.DataFrame
    #: Each trend in words.
    legend: Mapping[str, str]
    #: What a hit does, to follow "12 pathways"; and what `fdr` is called.
    hits_do: str
    fdr_label: str = "FDR"

    def only(self, rows: pd.Series | slice) -> "MapResult":
        return replace(self, table=self.table[rows])

    def hits(self) -> "MapResult":
        """The hits, unless there are none."""
        return self.only(self.table["hit"]) if self.table["hit"].any() else self

    def within(self, branch: str) -> "MapResult":
        """The part at and below one pathway of the hierarchy, given by its ID."""
        lines = lineages(self.run)
        return (
            self if lines is None or not branch else self.only(lines[self.table.index].map(lambda ids: branch in ids))
        )

    def with_common_genes(self) -> pd.DataFrame:
        themes = self.table["theme"]
        several = themes[themes.duplicated(keep=False)]
        genes = {theme: common_genes(self.run, members) for theme, members in several.groupby(several).groups.items()}
        return self.table.assign(common_genes=themes.map(genes).fillna(""))

    def themes(self) -> pd.DataFrame:
        return one_per_theme(self.with_common_genes())


@per_run
def of_references(run: Run) -> MapResult:
    table = ranked(run)
    return of_contrast(run, best_first(run, table, table["auc"] - 0.5))


def of_contrast(run: Run, contrast: pd.DataFrame) -> MapResult:
    """From a table, best first, of one group against others."""
    hit = contrast["stands_out"]
    table = _table(run, hit, contrast["direction"].where(hit, NO_TREND), contrast["fdr_specific"])
    return MapResult(run, table, _OF_GENES, "stand out", "specific FDR")


def of_outcome(run: Run, tests: pd.DataFrame, positive: str) -> MapResult:
    """From each pathway's `coef` and `fdr`, best first, and what a positive `coef` means."""
    hit = tests["fdr"] < LEVEL
    trend = pd.Series(np.where(tests["coef"] > 0, "up", "down"), tests.index).where(hit, NO_TREND)
    legend = {"up": positive[0].upper() + positive[1:], "down": "The reverse", NO_TREND: f"FDR of {LEVEL} or more"}
    return MapResult(run, _table(run, hit, trend, tests["fdr"]), legend, f"have FDR < {LEVEL}")


@per_run
def of_loops(run: Run) -> MapResult:
    """Only a loop has passed a test, so a fold is drawn but is no hit."""
    table = run.pathways.loc[by_evidence(run).index]
    hit, fdr = table["shape"] == "loop", table["fdr_loop"]
    trend = table["shape"].where(hit | (table["shape"] == "fold"), NO_TREND)
    legend = {"loop": "Loop", "fold": "Fold: the curve alone doubles back", NO_TREND: "Neither"}
    return MapResult(run, _table(run, hit, trend, fdr), legend, "are loops", "loop FDR")


def _table(run: Run, hit: pd.Series, trend: pd.Series, fdr: pd.Series) -> pd.DataFrame:
    return with_themes(run, pd.DataFrame({"title": titles(run)[hit.index], "hit": hit, "trend": trend, "fdr": fdr}))
