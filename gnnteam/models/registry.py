"""Models and scorers by name. Each is imported only when it is asked for."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from gnnteam.errors import ConfigError, did_you_mean

if TYPE_CHECKING:
    import torch

    from gnnteam.data.teams import Teams
    from gnnteam.models.model import Model
    from gnnteam.models.scorer import Scorer
    from gnnteam.models.weights import Weights

DEFAULT_MODEL = "path"
BASELINES = ("popularity", "knn")

MODELS = {
    "path": "path.network:PathNetwork",
    "sage": "encoders.sage:Sage",
    "gat": "encoders.gat:Gat",
    "gatv2": "encoders.gatv2:GatV2",
    "gcn": "encoders.gcn:Gcn",
    "gin": "encoders.gin:Gin",
    "han": "encoders.han:Han",
    "lightgcn": "encoders.lightgcn:LightGcn",
    "metapath2vec": "encoders.metapath2vec:Metapath2Vec",
    "node2vec": "encoders.node2vec:Node2Vec",
    "doc2vec": "doc2vec.network:Doc2Vec",
    "fnn": "perceptrons.fnn:Fnn",
    "bnn": "perceptrons.bnn:Bnn",
    "knn": "baselines.knn:Knn",
    "popularity": "baselines.popularity:Popularity",
    "random": "baselines.random:Random",
}

# These names are stored in runs, and so never change.
SCORERS = {
    "path": "path.scorer:PathScorer",
    "towers": "towers.scorer:TowerScorer",
    "doc2vec": "doc2vec.scorer:Doc2VecScorer",
    "fnn": "perceptrons.scorer:FnnScorer",
    "bnn": "perceptrons.posterior:BnnScorer",
    "knn": "baselines.knn:KnnScorer",
    "popularity": "baselines.popularity:PopularityScorer",
    "random": "baselines.random:RandomScorer",
}


def model_class(name: str) -> "type[Model]":
    if name not in MODELS:
        raise ConfigError(
            f"no model {name!r}{did_you_mean(name, MODELS)}; the models are {', '.join(MODELS)}"
        )
    return resolve_name(f"{__package__}.{MODELS[name]}")


def make_scorer(weights: "Weights", teams: "Teams", device: "torch.device") -> "Scorer":
    from gnnteam.models.offset import OFFSETS, OffsetScorer

    scorer = resolve_name(f"{__package__}.{SCORERS[weights.scorer]}")(weights, teams, device)
    return OffsetScorer(scorer) if OFFSETS in weights.settings else scorer
