"""Learn from past teams who should be on the next one.

Each public name is imported when it is first used, so that ``import gnnteam`` loads no torch.
"""

import importlib
import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gnnteam.data.datasets.generator import generate as generate
    from gnnteam.data.datasets.ogbn_mag import download_mag as download_mag
    from gnnteam.data.features import add_vectors as add_vectors
    from gnnteam.data.importers.pipeline import import_data as import_data
    from gnnteam.data.limits import Limits as Limits
    from gnnteam.data.loading import load as load
    from gnnteam.data.loading import save as save
    from gnnteam.data.statistics import describe as describe
    from gnnteam.data.statistics_page import write_statistics_page as write_statistics_page
    from gnnteam.data.tabular import Tabular as Tabular
    from gnnteam.data.teams import Teams as Teams
    from gnnteam.diversity.selection import DiverseTeam as DiverseTeam
    from gnnteam.diversity.selection import diverse_team as diverse_team
    from gnnteam.errors import ConfigError as ConfigError
    from gnnteam.errors import DataError as DataError
    from gnnteam.errors import DeviceError as DeviceError
    from gnnteam.errors import GnnteamError as GnnteamError
    from gnnteam.errors import InfeasibleError as InfeasibleError
    from gnnteam.errors import RunError as RunError
    from gnnteam.errors import RunReplacedError as RunReplacedError
    from gnnteam.errors import UntrustedError as UntrustedError
    from gnnteam.evaluation.comparison import Comparison as Comparison
    from gnnteam.evaluation.comparison import compare as compare
    from gnnteam.evaluation.evaluator import Evaluator as Evaluator
    from gnnteam.evaluation.evaluator import Measurement as Measurement
    from gnnteam.evaluation.graph_split import split_graph as split_graph
    from gnnteam.evaluation.measured import EvaluationResult as EvaluationResult
    from gnnteam.fairness.config import FairnessConfig as FairnessConfig
    from gnnteam.fairness.reranking import Reranking as Reranking
    from gnnteam.fairness.terms.base import FairnessTerm as FairnessTerm
    from gnnteam.formation.attribution.attribute import Attributions as Attributions
    from gnnteam.formation.attribution.attribute import attribute_skills as attribute_skills
    from gnnteam.formation.groups.grouping import Grouping as Grouping
    from gnnteam.formation.groups.grouping import study_groups as study_groups
    from gnnteam.formation.hiring.answer import Hiring as Hiring
    from gnnteam.formation.hiring.hire import hire as hire
    from gnnteam.formation.remedies import NotFoundError as NotFoundError
    from gnnteam.formation.staffing.output.result import StaffingPlan as StaffingPlan
    from gnnteam.graph.build import build_graph as build_graph
    from gnnteam.graph.candidates import CandidateLogits as CandidateLogits
    from gnnteam.graph.csr import Csr as Csr
    from gnnteam.graph.dgl import from_dgl as from_dgl
    from gnnteam.graph.dgl import to_dgl as to_dgl
    from gnnteam.itinerary.planner import plan as plan
    from gnnteam.models.encoders.gnn import GnnConfig as GnnConfig
    from gnnteam.models.encoders.gnn import GnnEncoder as GnnEncoder
    from gnnteam.models.model import Baseline as Baseline
    from gnnteam.models.model import Model as Model
    from gnnteam.models.model import ModelConfig as ModelConfig
    from gnnteam.models.model import NeuralModel as NeuralModel
    from gnnteam.models.model import Scores as Scores
    from gnnteam.models.model import Step as Step
    from gnnteam.models.requests import Requests as Requests
    from gnnteam.models.scorer import Embeddings as Embeddings
    from gnnteam.models.scorer import LogitScorer as LogitScorer
    from gnnteam.models.scorer import Scorer as Scorer
    from gnnteam.models.towers.heads import Head as Head
    from gnnteam.models.towers.network import TwoTowerModel as TwoTowerModel
    from gnnteam.models.weights import Weights as Weights
    from gnnteam.plugins import trust as trust
    from gnnteam.recommend.answer import Answer as Answer
    from gnnteam.recommend.answer import Recommendation as Recommendation
    from gnnteam.recommend.query import Query as Query
    from gnnteam.reviewers.assign import assign_reviewers as assign_reviewers
    from gnnteam.runs.composing import Composer as Composer
    from gnnteam.runs.run import Run as Run
    from gnnteam.runs.run import open_run as open_run
    from gnnteam.runs.search import Composition as Composition
    from gnnteam.runs.search import SearchOptions as SearchOptions
    from gnnteam.runs.staffing import staff as staff
    from gnnteam.runs.task_stream import StaffedTasks as StaffedTasks
    from gnnteam.runs.team_chances import TeamChance as TeamChance
    from gnnteam.server.listening import serve as serve
    from gnnteam.training.external import evaluate_predictions as evaluate_predictions
    from gnnteam.training.folds import Folds as Folds
    from gnnteam.training.folds import train_folds as train_folds
    from gnnteam.training.lightning.data_module import TeamDataModule as TeamDataModule
    from gnnteam.training.lightning.module import TeamModule as TeamModule
    from gnnteam.training.losses.base import Loss as Loss
    from gnnteam.training.losses.base import LossConfig as LossConfig
    from gnnteam.training.losses.negatives import NegativeSampler as NegativeSampler
    from gnnteam.training.losses.sampled import SampledLoss as SampledLoss
    from gnnteam.training.pipeline import train as train
    from gnnteam.training.tuning.sweep import sweep as sweep
    from gnnteam.training.tuning.trials import Sweep as Sweep
    from gnnteam.training.updating.report import Update as Update
    from gnnteam.training.updating.update import update as update

__version__ = "0.2.0"

_MODULES = {
    "Answer": "recommend.answer",
    "Attributions": "formation.attribution.attribute",
    "Baseline": "models.model",
    "CandidateLogits": "graph.candidates",
    "Comparison": "evaluation.comparison",
    "Composer": "runs.composing",
    "Composition": "runs.search",
    "ConfigError": "errors",
    "Csr": "graph.csr",
    "DataError": "errors",
    "DeviceError": "errors",
    "DiverseTeam": "diversity.selection",
    "Embeddings": "models.scorer",
    "EvaluationResult": "evaluation.measured",
    "Evaluator": "evaluation.evaluator",
    "FairnessConfig": "fairness.config",
    "FairnessTerm": "fairness.terms.base",
    "Folds": "training.folds",
    "GnnConfig": "models.encoders.gnn",
    "GnnEncoder": "models.encoders.gnn",
    "GnnteamError": "errors",
    "Grouping": "formation.groups.grouping",
    "Head": "models.towers.heads",
    "Hiring": "formation.hiring.answer",
    "InfeasibleError": "errors",
    "Limits": "data.limits",
    "LogitScorer": "models.scorer",
    "Loss": "training.losses.base",
    "LossConfig": "training.losses.base",
    "Measurement": "evaluation.evaluator",
    "Model": "models.model",
    "ModelConfig": "models.model",
    "NegativeSampler": "training.losses.negatives",
    "NeuralModel": "models.model",
    "NotFoundError": "formation.remedies",
    "Query": "recommend.query",
    "Recommendation": "recommend.answer",
    "Requests": "models.requests",
    "Reranking": "fairness.reranking",
    "Run": "runs.run",
    "RunError": "errors",
    "RunReplacedError": "errors",
    "SampledLoss": "training.losses.sampled",
    "Scorer": "models.scorer",
    "Scores": "models.model",
    "SearchOptions": "runs.search",
    "StaffedTasks": "runs.task_stream",
    "StaffingPlan": "formation.staffing.output.result",
    "Step": "models.model",
    "Sweep": "training.tuning.trials",
    "Tabular": "data.tabular",
    "TeamChance": "runs.team_chances",
    "TeamDataModule": "training.lightning.data_module",
    "TeamModule": "training.lightning.module",
    "Teams": "data.teams",
    "TwoTowerModel": "models.towers.network",
    "UntrustedError": "errors",
    "Update": "training.updating.report",
    "Weights": "models.weights",
    "add_vectors": "data.features",
    "assign_reviewers": "reviewers.assign",
    "attribute_skills": "formation.attribution.attribute",
    "build_graph": "graph.build",
    "compare": "evaluation.comparison",
    "describe": "data.statistics",
    "diverse_team": "diversity.selection",
    "download_mag": "data.datasets.ogbn_mag",
    "evaluate_predictions": "training.external",
    "from_dgl": "graph.dgl",
    "generate": "data.datasets.generator",
    "hire": "formation.hiring.hire",
    "import_data": "data.importers.pipeline",
    "load": "data.loading",
    "open_run": "runs.run",
    "plan": "itinerary.planner",
    "save": "data.loading",
    "serve": "server.listening",
    "split_graph": "evaluation.graph_split",
    "staff": "runs.staffing",
    "study_groups": "formation.groups.grouping",
    "sweep": "training.tuning.sweep",
    "to_dgl": "graph.dgl",
    "train": "training.pipeline",
    "train_folds": "training.folds",
    "trust": "plugins",
    "update": "training.updating.update",
    "write_statistics_page": "data.statistics_page",
}
__all__ = list(_MODULES)

# Asks torch for huge pages on Linux. Without them, a third of a CPU step goes on page faults.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
