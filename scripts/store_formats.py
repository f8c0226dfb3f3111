"""Store small samples of today's formats: ``python -m scripts.store_formats tests/stored/NAME``.

Do it once for each release whose formats differ. The tests open every sample, for ever.
"""

import sys
from pathlib import Path

import gnnteam
from gnnteam.files import remove, write_json

SKILLS = ["statistics", "writing"]
SMALL = {"wandb.mode": "disabled", "train.epochs": 1, "model.size": 8}
RUNS = {
    "path": SMALL | {"encoder.model.size": 8, "model.place": True, "fairness.target_gap": 0.1},
    "sage": SMALL | {"stream.snapshots": 2},
    "metapath2vec": SMALL,
    "knn": {"wandb.mode": "disabled"},
}


def store(folder):
    teams = gnnteam.generate(200, seed=3)
    gnnteam.save(teams, folder / "data")
    answers = {"skills": SKILLS, "data": repr(teams), "runs": {}}
    for model, settings in RUNS.items():
        run = gnnteam.train(teams, model=model, settings=settings, out=folder / model, gpu="cpu")
        answers["runs"][model] = {each.expert: each.score for each in run.recommend(SKILLS, 5)}
        for unread in "report.html", "embeddings", ".lock":
            remove(run.path / unread)
    write_json(folder / "answers.json", answers)


if __name__ == "__main__":
    store(Path(sys.argv[1]))
