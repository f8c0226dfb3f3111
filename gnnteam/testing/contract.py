"""What holds for every model."""

import shutil
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
import pytest
import torch

import gnnteam
from gnnteam import NeuralModel, Run, Teams
from gnnteam.data.splits import split_teams
from gnnteam.data.tables import write_table
from gnnteam.models.registry import HEADS, MODELS
from gnnteam.training.config.files import load_config
from gnnteam.training.fitting.learner import Learner

Train = Callable[[Teams], Run]

# About the nDCG@10 of a random ranking of the generated teams' experts.
CHANCE = 0.05


class ModelContract:
    """Subclass it in a test file, under a name that pytest collects, and set ``model``.

    Attributes:
        model: a class, ``module:Class`` or a name.
        settings: overrides with which it learns 600 generated teams in a few seconds.
        learns: False for a baseline that ignores the request.
    """

    model: ClassVar[type | str]
    settings: ClassVar[Mapping[str, Any]] = {}
    learns: ClassVar[bool] = True

    @pytest.fixture(scope="class")
    @classmethod
    def teams(cls) -> Teams:
        return gnnteam.generate(teams=600, skills=80, experts=150, seed=1)

    @pytest.fixture(scope="class")
    @classmethod
    def train(cls, tmp_path_factory: pytest.TempPathFactory) -> Train:
        def train(teams: Teams) -> Run:
            out = tmp_path_factory.mktemp("run")
            return gnnteam.train(
                teams, model=cls.model, settings=cls.settings, out=out, gpu="cpu", logger=False
            )

        return train

    @pytest.fixture(scope="class")
    @classmethod
    def run(cls, train: Train, teams: Teams) -> Run:
        return train(teams)

    def test_it_learns_the_planted_communities_without_reading_the_answers(self, run: Run) -> None:
        ndcg = run.metrics["test"]["ndcg@10"]
        assert ndcg < 0.8, "this is too good to be true: do test members reach the model?"
        if self.learns:
            assert ndcg > 2 * CHANCE, "it ranks little better than chance"
        else:
            assert ndcg < 3 * CHANCE

    def test_test_members_do_not_reach_it_and_one_seed_gives_one_result(
        self, run: Run, teams: Teams, train: Train
    ) -> None:
        rows, test = np.arange(len(teams)), split_teams(teams).test
        rows[test] = np.roll(test, 1)
        moved = teams.take(rows)
        shuffled = train(replace(teams, members=moved.members, seats=moved.seats))
        first, second = (
            (each.path / "predictions.parquet").read_bytes() for each in (shuffled, run)
        )
        assert first == second
        assert shuffled.metrics["test"] != run.metrics["test"]

    def test_a_moved_run_reproduces_its_metrics(self, run: Run, tmp_path: Path) -> None:
        moved = gnnteam.open_run(shutil.copytree(run.path, tmp_path / "moved"))
        assert moved.evaluate().results == run.metrics

    def test_an_answer_is_the_same_alone_and_in_a_file(self, run: Run, tmp_path: Path) -> None:
        requests, file = _requests(run), tmp_path / "requests.parquet"
        write_table(pa.table({"skills": [*requests, ["no such skill"], []]}), file)
        table = run.recommend_file(file, k=5).to_pydict()
        alone = [each for skills in requests for each in run.recommend(skills, k=5)]
        scores = [each.score for each in alone]
        np.testing.assert_allclose(table["score"][:25], scores, rtol=1e-3, atol=1e-5)
        assert table["expert"][:25] == [each.expert for each in alone]
        assert table["expert"][25:30] == table["expert"][30:]  # Both get the prior ranking.

    def test_k_beyond_the_pool_ranks_everyone_once(self, run: Run) -> None:
        skills, teams = _requests(run)[0], run.teams
        answers = run.recommend(skills, k=10**6)
        scores = [each.score for each in answers]
        everyone = teams.expert_vocabulary.names(np.flatnonzero(teams.available))
        assert sorted(each.expert for each in answers) == sorted(everyone)
        assert np.isfinite(scores).all()
        assert scores == sorted(scores, reverse=True)
        chances = run.score(skills)
        assert 0 <= chances.min() < chances.max() <= 1, (
            "define Scorer.membership, or subclass LogitScorer"
        )

    def test_new_teams_and_experts_join_without_touching_measurements(
        self, run: Run, tmp_path: Path
    ) -> None:
        path = shutil.copytree(run.path, tmp_path / "run")
        (tmp_path / "new.csv").write_text("id,skills,members\nnew1,welding; glazing,newcomer\n")
        assert gnnteam.update(path, tmp_path / "new.csv").experts == 1
        updated = gnnteam.open_run(path)
        assert "newcomer" in [each.expert for each in updated.recommend(["welding"], k=10**6)]
        assert updated.evaluate().results == run.metrics
        if self.learns:
            before, after = (
                [{each.expert for each in state.recommend(skills)} for skills in _requests(run)]
                for state in (run, updated)
            )
            kept = np.mean([len(old & new) for old, new in zip(before, after, strict=True)])
            assert kept >= 7, (
                "one new team changed the old top tens: does `inherit` keep the state?"
            )

    def test_its_head_scores_pairs_as_it_scores_all(self) -> None:
        config = load_config(None, {"model": self.model}, self.settings).model
        if not hasattr(config, "head"):
            pytest.skip("the model has no head")
        head, (requests, experts) = HEADS.load(config.head)(8).eval(), torch.randn(2, 5, 8)
        for parameter in head.parameters():  # At the start, many heads are the plain product.
            parameter.data += torch.randn_like(parameter)
        torch.testing.assert_close(
            head.pairs(requests, experts), head(requests, experts).diagonal(), rtol=1e-4, atol=1e-4
        )

    def test_no_tensor_is_made_off_the_models_device(self, run: Run) -> None:
        """With ``meta`` as the default device, a forgotten ``device=`` fails as on a GPU."""
        run, skills = gnnteam.open_run(run.path), _requests(run)[0]
        expected = run.score(skills)
        with torch.device("meta"):
            np.testing.assert_array_equal(run.score(skills), expected)
        config = load_config(None, {"model": self.model}, self.settings)
        kind = MODELS.load(config.model.name)
        if not issubclass(kind, NeuralModel):
            return
        network = kind(
            config.model_for(run.teams), run.teams, run.device, run.scorer.weights.encoder
        )
        total_loss = Learner(network, config).total_loss
        with torch.device("meta"):
            batches = network.batches(np.arange(len(run.teams)), 30, np.random.default_rng(0))
            for batch in map(network.load, islice(batches, 8)):
                total_loss(network(batch), network.rows_of(batch))["model"].backward()
            assert not any(tensor.is_meta for tensor in network.weights().tensors.values())


def _requests(run: Run) -> list[list[str]]:
    return run.teams.to_table()["skills"][-5:].to_pylist()
