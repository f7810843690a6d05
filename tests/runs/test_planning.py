import numpy as np
import pandas as pd
import pytest

import pathtracer_core as core
from pathtracer_core.inputs.formats.parsing import parse_matrix
from pathtracer_core.inputs.gene_sets import parse_gene_sets
from pathtracer_core.inputs.preview import preview
from pathtracer_core.runs.analysis import make_study
from pathtracer_core.runs.planning import limits_of_design, propose_method
from pathtracer_core.settings import Settings


@pytest.mark.parametrize(
    ("n", "measured", "has_reference", "genes", "expected"),
    [
        (30, 4000, True, 20, "pathtracer"),
        (8, 4000, True, 20, "gsva"),
        (30, 4000, False, 20, "gsva"),
        (30, 4000, False, None, "zscore"),
        (30, 4000, True, "weighted", "zscore"),
        (30, 820, True, 20, "pathtracer"),
        (8, 820, True, 20, "zscore"),
        (30, 820, False, 20, "zscore"),
    ],
)
def test_the_proposal_follows_the_design(n, measured, has_reference, genes, expected):
    values = np.random.default_rng(0).normal(8, 1, (measured, n))
    expression = pd.DataFrame(values).add_prefix("G", axis=0).add_prefix("S")
    names = expression.index
    sets = parse_gene_sets({"A": dict.fromkeys(names[:20], 2) if genes == "weighted" else names[:genes]}, Settings())
    matched = preview(parse_matrix(expression, Settings()), sets, None, Settings()).match
    assert propose_method(matched, has_reference).method == expected


def limits(m, n, method, n_pathways=50, per_patient=1, **settings):
    groups = np.repeat(["control"] * m + ["treated"] * n, per_patient)
    phenotype = pd.DataFrame({"arm": groups, "patient": np.repeat(range(m + n), per_patient).astype(str)}, dtype=object)
    phenotype = phenotype.assign(dose=np.sin(range(len(groups)))).add_prefix("s", axis=0)
    study = make_study(phenotype, Settings(method=method, reference="arm=control", **settings))
    return " ".join(f"{limit.advice} {limit.detail}" for limit in limits_of_design(study, n_pathways))


def test_a_design_that_cannot_reach_significance_is_named_with_its_remedy():
    assert "cannot reach significance: its least p is 0.05." in limits(3, 3, "pathtracer")
    assert "score with GSVA" in limits(3, 3, "pathtracer")
    assert "With 3 against 3" in limits(3, 3, "pathtracer", per_patient=4)
    assert "15 of 50 pathways" in limits(4, 4, "pathtracer")
    assert limits(4, 4, "pathtracer", n_pathways=1) == limits(10, 10, "pathtracer") == ""
    assert "With 10 permutations" in limits(10, 10, "gsva", outcome="dose", permutations=10)
    assert limits(10, 10, "gsva", outcome="dose", permutations=10_000) == ""


def test_the_stated_least_p_is_what_a_run_gives_for_groups_far_apart(simulated):
    expression = simulated.expression.iloc[:, :6] + [0, 0, 0, 5, 5, 5]
    phenotype = pd.DataFrame({"arm": ["control"] * 3 + ["treated"] * 3}, expression.columns)
    run = core.score(expression, simulated.gene_sets, phenotype, method="aespca", reference="arm=control")
    assert f"its least p is {run.pathways['p_reference'].min():.2g}." in limits(3, 3, "aespca")
