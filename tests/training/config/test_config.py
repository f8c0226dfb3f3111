from pathlib import Path

import pytest

from gnnteam.errors import ConfigError
from gnnteam.models.registry import MODELS
from gnnteam.training.config.files import dump_config, load_config, parse_assignments

SHIPPED = [
    path for path in Path(__file__).parents[3].glob("configs/*.yaml") if "sweep" not in path.name
]


def configured(*assignments):
    return load_config(None, parse_assignments(assignments))


def test_overrides_beat_the_file_which_beats_the_models_defaults(tmp_path):
    (tmp_path / "c.yaml").write_text("model: sage\ngpu: 0\ntrain:\n  epochs: 3\n  patience: 9\n")
    config = load_config(
        tmp_path / "c.yaml", parse_assignments(["train.epochs=5", "train.weight_decay=1e-3"])
    )
    assert (config.train.epochs, config.train.patience, config.train.weight_decay) == (5, 9, 0.001)
    assert config.train.learning_rate == configured("model=sage").train.learning_rate
    assert config.gpu == "0"


@pytest.mark.parametrize(
    ("assignments", "message"),
    [
        (["train.epocs=3"], "unknown setting 'train.epocs' .*'train.epochs'"),
        (["epochs=3"], "did you mean 'train.epochs'"),
        (["trian.epochs=3"], "did you mean 'train'"),
        (["encoder.model.sise=3"], "'encoder.model.size'"),
        (["model=sgae"], "did you mean 'sage'"),
        (["model=sage", "loss.name=sofmax"], "no loss 'sofmax' .did you mean 'softmax'"),
        (["model=gat", "model.heads=4", "model.size=30"], "multiple of heads"),
        (["train.epochs=0"], r"train.epochs: .*greater than 0 \(found 0\)"),
        (["train.learning_rate=.nan"], "finite"),
        (["encoder=knn"], "knn has no vectors"),
        (["model=3"], "model must be a name"),
        (["train=3"], "train: "),
        (["train.epochs"], "section.key=value"),
        (["seed=!!python/name:os.system"], "not valid YAML"),
    ],
)
def test_a_bad_setting_is_named_with_its_remedy(assignments, message):
    with pytest.raises(ConfigError, match=message):
        configured(*assignments)


@pytest.mark.parametrize("name", ["metapath2vec", "node2vec", "doc2vec", "fnn"])
def test_another_encoder_gets_only_the_defaults_that_it_has_settings_for(name):
    encoder = configured(f"encoder={name}").encoder
    assert (encoder.model.name, encoder.model.size, encoder.train.epochs) == (name, 128, 2)
    assert configured("encoder=gat").encoder.model.fan_out == configured().encoder.model.fan_out
    with pytest.raises(ConfigError, match=r"unknown setting 'encoder\.model\.fan_out'"):
        configured(f"encoder={name}", "encoder.model.fan_out=4")


def test_a_section_that_the_model_lacks_is_dropped_with_a_warning(caplog):
    assert configured("model=knn", "train.epochs=2").train is None
    assert "train is ignored" in caplog.text


@pytest.mark.parametrize("model", MODELS)
def test_a_resolved_config_reads_back_the_same(model, tmp_path):
    config = configured(f"model={model}", "split=none", "data='007'")
    (tmp_path / "c.yaml").write_text(dump_config(config))
    assert load_config(tmp_path / "c.yaml") == config


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.name)
def test_shipped_configs_are_valid(path):
    assert load_config(path).model.name in MODELS
