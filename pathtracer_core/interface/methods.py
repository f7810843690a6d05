"""One function for each method.

Written from the methods' records by `make reference`: do not edit.
"""

from typing import Unpack

from pathtracer_core.interface.scoring import Expression, GeneSets, Table, score
from pathtracer_core.options import keywords
from pathtracer_core.options.signatures import documented
from pathtracer_core.runs.run import Run

# fmt: off

@documented
def pathtracer(
    expression: Expression,
    gene_sets: GeneSets,
    phenotype: Table | None = None,
    **options: Unpack[keywords.PathtracerOptions],
) -> Run:
    """Scores by PathTracer.

    How far each sample's pathway has moved from a reference group, such as normal tissue. Give the reference group as
    `reference="COLUMN=VALUE"`. `run.layers` can hold `scores` (PTS), `pds` (PDS), `pts_lead` (Lead curve's PTS),
    `pts_low` (PTS, low), `pts_high` (PTS, high).
    """
    return score(expression, gene_sets, phenotype, method="pathtracer", **options)


@documented
def pathifier(
    expression: Expression,
    gene_sets: GeneSets,
    phenotype: Table | None = None,
    **options: Unpack[keywords.PathifierOptions],
) -> Run:
    """Scores by Pathifier.

    Distance along a curve that starts at the reference group. Choose it to compare with Pathifier studies. Give the
    reference group as `reference="COLUMN=VALUE"`.
    """
    return score(expression, gene_sets, phenotype, method="pathifier", **options)


@documented
def aespca(
    expression: Expression,
    gene_sets: GeneSets,
    phenotype: Table | None = None,
    **options: Unpack[keywords.AespcaOptions],
) -> Run:
    """Scores by AES-PCA.

    Sums up each pathway by its most closely co-varying genes. Needs no reference group or outcome.
    """
    return score(expression, gene_sets, phenotype, method="aespca", **options)


@documented
def superpca(
    expression: Expression,
    gene_sets: GeneSets,
    phenotype: Table | None = None,
    **options: Unpack[keywords.RunOptions],
) -> Run:
    """Scores by SuperPCA.

    Sums up each pathway by the genes that go most with your outcome. Needs survival or another outcome. Give the
    outcome as `survival=(TIME, EVENT)` or `outcome=COLUMN`. `run.layers` can hold `scores` (Score), `scores_cv` (Cross-
    validated score).
    """
    return score(expression, gene_sets, phenotype, method="superpca", **options)


@documented
def ssgsea(
    expression: Expression,
    gene_sets: GeneSets,
    phenotype: Table | None = None,
    **options: Unpack[keywords.RunOptions],
) -> Run:
    """Scores by ssGSEA.

    How high each pathway's genes rank within a sample. Needs no reference group, and suits any cohort size.
    """
    return score(expression, gene_sets, phenotype, method="ssgsea", **options)


@documented
def gsva(
    expression: Expression,
    gene_sets: GeneSets,
    phenotype: Table | None = None,
    **options: Unpack[keywords.RunOptions],
) -> Run:
    """Scores by GSVA.

    Whether each pathway's genes are up or down in a sample, against the others. Needs no reference group.
    """
    return score(expression, gene_sets, phenotype, method="gsva", **options)


@documented
def zscore(
    expression: Expression,
    gene_sets: GeneSets,
    phenotype: Table | None = None,
    **options: Unpack[keywords.RunOptions],
) -> Run:
    """Scores by Z-score.

    Adds up each pathway's standardised genes. Sets with graded weights get PROGENy's score. A gene set may also be a
    mapping of gene to weight.
    """
    return score(expression, gene_sets, phenotype, method="zscore", **options)
