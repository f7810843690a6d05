"""Before a run: the method that suits a design, and whether the design can show anything at all."""

import math
from dataclasses import dataclass

from pathtracer_core.inputs.matching import Match
from pathtracer_core.methods import get_method
from pathtracer_core.methods.base import Method, Study
from pathtracer_core.runs.ranking import LEVEL

#: A curve with five degrees of freedom in each of four dimensions would pass through fewer samples one by one.
FEWEST_FOR_CURVES = 20
#: A matrix of fewer genes is taken for a targeted panel. The largest of those measure about 2,500.
FEWEST_TO_RANK = 3000
#: A test that needs more than this share of all pathways at its least p will seldom find one.
_LIKELY_SHARE = 0.1


@dataclass(frozen=True)
class Proposal:
    method: str
    #: Why, in words that read on from "GSVA is proposed: ".
    reason: str


@dataclass(frozen=True)
class Limit:
    #: What is lacking and what to do, in a few words; and the numbers behind that.
    advice: str
    detail: str


def propose_method(matched: Match, has_reference: bool) -> Proposal:
    sets, n_samples = matched.gene_sets.values(), len(matched.phenotype)
    if any(found.weights for found in sets):
        return Proposal("zscore", "these gene sets weigh their genes")
    if has_reference and n_samples >= FEWEST_FOR_CURVES:
        return Proposal("pathtracer", "there is a reference group, and enough samples for curves")
    if has_reference:
        lack = f"curves need about {FEWEST_FOR_CURVES} samples, and there are {n_samples}"
    else:
        lack = "PathTracer would need a reference group"
    if len(matched.rows) < FEWEST_TO_RANK:
        panel = f"with {len(matched.rows):,} genes this looks like a targeted panel, where ranks can mislead"
        return Proposal("zscore", f"{lack}; {panel}")
    if 2 * max((len(found.genes) for found in sets), default=0) > len(matched.rows):
        return Proposal("zscore", f"{lack}; too few other genes were measured to rank against")
    return Proposal("gsva", lack)


def panel_cautions(method: Method, n_genes: int) -> list[str]:
    """A sentence if the method ranks genes against one another, and these genes were probably chosen to be alike."""
    caution = (
        f"With {n_genes:,} genes this looks like a targeted panel. {method.title} ranks each pathway against the other "
        "genes, so if most of them rise, its score can fall although its own genes rise too. Use the z-score "
        "(the method zscore), which takes each pathway on its own"
    )
    return [caution] if method.ranks_genes and n_genes < FEWEST_TO_RANK else []


def limits_of_design(study: Study, n_pathways: int) -> list[Limit]:
    """One for each of the run's tests that cannot, or can hardly, reach significance."""
    settings, limits = study.settings, []
    if study.references is not None and study.others is not None and study.patients is not None:
        m, n = (len(set(study.patients[group])) for group in (study.references, study.others))
        by_shuffles = get_method(settings.method).needs_reference
        # Every reference below every other sample; for a signed score, or above.
        if verdict := _verdict((1 if by_shuffles else 2) / math.comb(m + n, m), n_pathways):
            rescore = "score with GSVA or the z-score, then use the Groups page"
            remedy = rescore if by_shuffles else "use the Groups page afterwards"
            limits.append(
                Limit(
                    f"Too few samples for a rank test: {remedy}.",
                    f"With {m:,} against {n:,}, the rank test against the references {verdict}. The moderated t of "
                    "the Groups page, on a signed score such as GSVA's, has no such limit.",
                )
            )
    if study.design and settings.permutations and (verdict := _verdict(1 / (1 + settings.permutations), n_pathways)):
        detail = f"With {settings.permutations:,} permutations, the outcome's test {verdict}."
        limits.append(Limit("Too few permutations: use more, or 0.", detail))
    return limits


def _verdict(least_p: float, n_pathways: int) -> str:
    """By Benjamini and Hochberg's rule, p passes only where p / level of all pathways do as well."""
    if least_p >= LEVEL:
        return f"cannot reach significance: its least p is {least_p:.2g}"
    needed = math.floor(least_p / LEVEL * n_pathways) + 1
    if needed <= max(1, _LIKELY_SHARE * n_pathways):
        return ""
    return (
        f"can hardly reach significance: its least p is {least_p:.2g}, and {needed:,} of {n_pathways:,} pathways "
        f"would have to reach it for an FDR under {LEVEL}"
    )
