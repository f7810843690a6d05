# The public names. Editors and type checkers read this file, and so does __init__.py.
# `make reference` writes the lines that import from interface.methods.

from . import plot as plot
from .data.simulated import simulate_cohort as simulate_cohort
from .downstream.export import to_anndata as to_anndata
from .downstream.groups.comparison import GroupComparison as GroupComparison
from .downstream.loops.arms import ArmComparison as ArmComparison
from .downstream.loops.arms import compare_arms as compare_arms
from .downstream.loops.arms import screen_arms as screen_arms
from .downstream.loops.trends import gene_trends as gene_trends
from .errors import InputError as InputError
from .estimators import AESPCA as AESPCA
from .estimators import GSVA as GSVA
from .estimators import Pathifier as Pathifier
from .estimators import PathTracer as PathTracer
from .estimators import SsGSEA as SsGSEA
from .estimators import SuperPCA as SuperPCA
from .estimators import ZScore as ZScore
from .inputs.cohort import GeneSet as GeneSet
from .inputs.loading import read_expression as read_expression
from .inputs.loading import read_gene_sets as read_gene_sets
from .inputs.loading import read_phenotype as read_phenotype
from .interface.methods import aespca as aespca
from .interface.methods import gsva as gsva
from .interface.methods import pathifier as pathifier
from .interface.methods import pathtracer as pathtracer
from .interface.methods import ssgsea as ssgsea
from .interface.methods import superpca as superpca
from .interface.methods import zscore as zscore
from .interface.outcomes import associate as associate
from .interface.outcomes import groups as groups
from .interface.outcomes import project as project
from .interface.scoring import score as score
from .interface.survival import clustering as clustering
from .interface.survival import clusters as clusters
from .interface.survival import cox as cox
from .interface.survival import survival_curves as survival_curves
from .runs.analysis import change_reference as change_reference
from .runs.cohorts.refit import refit as refit
from .runs.projection import Projection as Projection
from .runs.ranking import ranked as ranked
from .runs.run import Run as Run
from .runs.storage import load_run as load_run
from .runs.storage import save_run as save_run
from .settings import Settings as Settings

__version__: str
