# The names that __init__.py loads on first use, for editors and type checkers.

from pathtracer_core import plot as plot
from pathtracer_core.data.simulated import simulate_cohort as simulate_cohort
from pathtracer_core.downstream.export import to_anndata as to_anndata
from pathtracer_core.downstream.groups.comparison import GroupComparison as GroupComparison
from pathtracer_core.downstream.loops.arms import ArmComparison as ArmComparison
from pathtracer_core.downstream.loops.arms import compare_arms as compare_arms
from pathtracer_core.downstream.loops.arms import screen_arms as screen_arms
from pathtracer_core.downstream.loops.trends import gene_trends as gene_trends
from pathtracer_core.errors import InputError as InputError
from pathtracer_core.estimators import AESPCA as AESPCA
from pathtracer_core.estimators import GSVA as GSVA
from pathtracer_core.estimators import Pathifier as Pathifier
from pathtracer_core.estimators import PathTracer as PathTracer
from pathtracer_core.estimators import SsGSEA as SsGSEA
from pathtracer_core.estimators import SuperPCA as SuperPCA
from pathtracer_core.estimators import ZScore as ZScore
from pathtracer_core.inputs.cohort import GeneSet as GeneSet
from pathtracer_core.inputs.loading import read_expression as read_expression
from pathtracer_core.inputs.loading import read_gene_sets as read_gene_sets
from pathtracer_core.inputs.loading import read_phenotype as read_phenotype
from pathtracer_core.interface.outcomes import associate as associate
from pathtracer_core.interface.outcomes import groups as groups
from pathtracer_core.interface.outcomes import project as project
from pathtracer_core.interface.scoring import aespca as aespca
from pathtracer_core.interface.scoring import gsva as gsva
from pathtracer_core.interface.scoring import pathifier as pathifier
from pathtracer_core.interface.scoring import pathtracer as pathtracer
from pathtracer_core.interface.scoring import score as score
from pathtracer_core.interface.scoring import ssgsea as ssgsea
from pathtracer_core.interface.scoring import superpca as superpca
from pathtracer_core.interface.scoring import zscore as zscore
from pathtracer_core.interface.survival import clustering as clustering
from pathtracer_core.interface.survival import clusters as clusters
from pathtracer_core.interface.survival import cox as cox
from pathtracer_core.interface.survival import survival_curves as survival_curves
from pathtracer_core.runs.analysis import change_reference as change_reference
from pathtracer_core.runs.cohorts.refit import refit as refit
from pathtracer_core.runs.projection import Projection as Projection
from pathtracer_core.runs.ranking import ranked as ranked
from pathtracer_core.runs.run import Run as Run
from pathtracer_core.runs.storage import load_run as load_run
from pathtracer_core.runs.storage import save_run as save_run
from pathtracer_core.settings import Settings as Settings

__version__: str
