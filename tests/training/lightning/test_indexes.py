"""How often a training builds the index of its teams, and how many it holds."""

import weakref

import pytest

from gnnteam.devices import CPU
from gnnteam.graph.search import index_cache
from gnnteam.models.path.index import PathIndex
from gnnteam.training.config.files import load_config
from gnnteam.training.fitting.fitter import Fitter
from gnnteam.training.split_data import SplitData


@pytest.fixture
def fit(small_teams, quick_settings, monkeypatch):
    """Trains for three epochs, and notes each index's teams and how many others were alive."""
    alive, build = weakref.WeakSet(), PathIndex.__init__

    def train():
        built = []

        def noting(index, teams, *arguments):
            built.append((teams, len(alive)))
            alive.add(index)
            build(index, teams, *arguments)

        monkeypatch.setattr(PathIndex, "__init__", noting)
        config = load_config(None, quick_settings("path"), {"train.epochs": 3, "split": "temporal"})
        data = SplitData.of(small_teams, config)
        fitted = Fitter(CPU, 0).fit(config, data.visible_train, data.valid)
        return fitted, built

    return train


def test_all_epochs_validate_with_one_index(fit):
    fitted, built = fit()
    assert sum(teams is fitted.teams for teams, _ in built) == 2  # The second one calibrates.


def test_of_very_many_teams_only_one_index_is_held(fit, monkeypatch):
    monkeypatch.setattr(index_cache, "INDEXED_TEAMS", 1)
    fitted, built = fit()
    assert [others for teams, others in built if teams is fitted.teams] == [0] * 4
