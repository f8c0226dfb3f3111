import pytest
import torch

from gnnteam.training.config.files import load_config
from gnnteam.training.fitting.schedule import Schedule, sized_for

CPU, GPU = torch.device("cpu"), torch.device("cuda", 0)


def batch_and_rate(device, teams, settings=None):
    train = sized_for(device, load_config(None, settings or {}).train, teams)
    assert sized_for(GPU, train, teams) == train  # So a run's own config repeats it anywhere.
    return Schedule.full(train, teams, 0).batch_size, train.learning_rate


@pytest.mark.parametrize(("teams", "factor"), [(3000, 1), (6000, 2), (12_000, 4), (10**6, 4)])
def test_a_gpu_takes_larger_batches_as_far_as_the_teams_allow(teams, factor):
    size, rate = batch_and_rate(CPU, teams)
    assert size == 64
    assert batch_and_rate(GPU, teams) == pytest.approx((size * factor, rate * factor**0.5))


def test_a_given_batch_size_holds_on_a_gpu():
    assert batch_and_rate(GPU, 10**6, {"train.batch_size": 32})[0] == 32
    both = {"train.batch_size": 32, "train.gpu_batch_factor": 2}
    assert batch_and_rate(GPU, 10**6, both)[0] == 64
