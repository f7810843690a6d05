"""No page fails on a run that is unusual but ordinary, or on an address that is nonsense."""

import random

import numpy as np
import pandas as pd

import pathtracer_core as core
from tests.browser.crawl import addresses, visit

TAKEN = ["sample", "pathway", "score", "cluster", "group", "time", "n", "gene", "event", "p", "index", "PTS"]
FULL = {"reference": "tissue=normal", "survival": "os_months,os_event"}
JUNK = ["", "0", "1", "-1", "1e9", "nan", "(", "\x00<é", "../.."]
#: The methods with curves need references, and SuperPCA an outcome.
CASES = {
    "no phenotype": ["aespca", "ssgsea"],
    "one group": ["aespca", "superpca"],
    "no survival": ["pathtracer", "superpca"],
    "twelve samples": ["pathtracer", "pathifier", "superpca", "gsva"],
    "one pathway": ["pathtracer", "aespca", "zscore"],
    "two components": ["pathtracer", "aespca"],
    "ordered categories": ["pathtracer"],
    "batch equals group": ["pathtracer", "gsva"],
    "corrected batches": ["superpca"],
    "groups with taken names": ["pathtracer", "superpca"],
    "numbers with taken names": ["pathtracer", "aespca"],
}


def awkward(case, traits):
    """The phenotype, the number of pathways and the settings."""
    normal = traits["tissue"] == "normal"
    match case:
        case "no phenotype":
            return None, 4, {}
        case "one group":
            return traits[~normal], 4, {"survival": FULL["survival"]}
        case "no survival":
            codes = pd.DataFrame({"code": (~normal).astype(int), "dose": np.where(normal, 0.5, 1.5)})
            return codes, 4, {"reference": "code=0", "outcome": "dose"}
        case "twelve samples":
            return pd.concat([traits[normal][:4], traits[~normal][:8]]), 4, FULL
        case "one pathway":
            return traits.assign(empty=np.nan, blank=None, same="x", once=traits["sex"][:1]), 1, FULL
        case "two components":
            return traits, 4, FULL | {"components": 2, "fit": "published"}
        case "batch equals group":
            return traits.assign(batch=normal.astype(int)), 4, FULL
        case "corrected batches":
            return traits.assign(plate=np.arange(len(traits)) % 12), 4, FULL | {"correct_batch": "plate"}
        case "ordered categories":
            words = traits.select_dtypes(object)
            orders = {name: [*sorted(words[name].dropna().unique(), reverse=True), "unused"] for name in words}
            return traits.astype({name: pd.CategoricalDtype(orders[name], True) for name in orders}), 4, FULL
        case "groups with taken names":
            named = traits.assign(**dict.fromkeys(TAKEN, traits["sex"]) | {"sample": traits["tissue"]})
            return named[[*TAKEN, "os_months", "os_event"]], 4, FULL | {"reference": "sample=normal"}
        case "numbers with taken names":
            numbers = {name: np.random.default_rng(at).gamma(9, size=len(traits)) for at, name in enumerate(TAKEN)}
            named = traits[["tissue"]].assign(**numbers | {"event": traits["os_event"]})
            return named, 4, FULL | {"survival": "time,event"}


def controls(found):
    """The key of each control, with its options if it has any."""
    ids = [(component.id, component) for component in found if isinstance(getattr(component, "id", None), dict)]
    options = {id["control"]: getattr(component, "data", []) for id, component in ids if "control" in id}
    return {key: [one if isinstance(one, str) else one["value"] for one in some] for key, some in options.items()}


def test_every_page_and_panel_takes_awkward_runs_and_addresses(served_here):
    cohort, chance, drawn, earlier = core.simulate_cohort(60, 4, seed=1), random.Random(0), set(), "none"
    for at, (case, methods) in enumerate(CASES.items()):
        phenotype, count, settings = awkward(case, cohort.phenotype)
        expression = cohort.expression if phenotype is None else cohort.expression[phenotype.index]
        for method in methods:
            run_id, sets = f"{method}-{at}", dict(list(cohort.gene_sets.items())[:count])
            run = core.score(expression, sets, phenotype, method=method, stabilise=False, **settings)
            core.save_run(run, served_here.folder(run_id))
            pages = [(run_id, *where) for where in addresses()] + [
                (None, "compare", {"first": run_id, "second": earlier})
            ]
            for owner, slug, query in pages:
                found, contents = visit(owner, slug, query)
                drawn |= {name for name, content in contents.items() if content is not None}
                # Once more, with about half of the controls moved to another option or to nonsense.
                choices = {key: chance.choice([*some, chance.choice(JUNK)]) for key, some in controls(found).items()}
                visit(owner, slug, {key: value for key, value in choices.items() if chance.random() < 0.5} | query)
            earlier = run_id
    assert drawn >= {"curve", "heatmap", "kaplan-meier", "cox-model", "volcano", "profile", "report", "scores-in-both"}
