"""The figures for large data in docs/speed.md: ``python -m experiments.scale``."""

import json
import string
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import gnnteam
from experiments.processes import measure_process
from experiments.trials import MODELS, ROOT, print_table
from gnnteam.cli import options
from gnnteam.files import write_json
from gnnteam.store.folder import read_json

# Teams, with the skills and experts that they have. The last is the whole of DBLP.
SIZES = {20_000: (9_000, 23_000), 200_000: (28_000, 73_000), 2_000_000: (90_000, 230_000)}
TEXT_WORDS, VOCABULARY, WORDS_PER_SKILL, TOPICAL_SHARE = 40, 200_000, 8, 0.3
GNNTEAM = sys.executable, "-m", "gnnteam"
ASKING = """
import json, sys, time, numpy, gnnteam
run, seconds = gnnteam.open_run(sys.argv[1]), []
for team in run.test_teams.take(numpy.arange(200)).to_table().to_pylist():
    started = time.process_time()
    run.recommend(team["skills"], text=team["text"])
    seconds.append(time.process_time() - started)
print(json.dumps({"first": seconds[0], "median": numpy.median(seconds)}))
"""


@click.command(help=__doc__)
@click.option("--work", type=options.FOLDER, default=ROOT / "runs/scale", help="Keeps results.")
@click.option("--teams", "sizes", type=click.Choice(SIZES), multiple=True, default=tuple(SIZES))
@click.option("--model", "models", type=click.Choice(MODELS), multiple=True, default=MODELS)
def main(work, sizes, models):
    rows = []
    for model in models:
        for size in sizes:
            if not (path := work / f"{model}-{size}.json").exists():
                write_json(path, measure(model, generated(size, work)))
            found = read_json(path)
            rows.append(
                [
                    model,
                    f"{size:,}",
                    f"{found['train_seconds']:.0f} s",
                    f"{found['train_gib']:.1f}",
                    f"{100 * found['ndcg']:.1f} ({100 * found['knn']:.1f})",
                    f"{found['first']:.1f} s",
                    f"{1000 * found['median']:.1f} ms",
                    f"{found['serve_gib']:.1f}",
                ]
            )
    training = ["Train and evaluate", "GiB", "nDCG@10 (knn)"]
    print_table(["Model", "Teams", *training, "First answer", "Later ones", "GiB"], rows)


def generated(size, work):
    folder, (skills, experts) = work / str(size), SIZES[size]
    if not folder.exists():
        teams = gnnteam.generate(size, skills=skills, experts=experts)
        columns = teams.columns.append_column("text", descriptions(teams.skills))
        gnnteam.save(replace(teams, columns=columns), folder)
    return folder


def descriptions(skills):
    """A text for each team. Some words belong to its skills, and the rest follow Zipf's law."""
    rng, shape = np.random.default_rng(0), (skills.shape[0], TEXT_WORDS)
    letters = np.array(list(string.ascii_lowercase))
    words = pa.array(["".join(rng.choice(letters, n)) for n in rng.integers(3, 10, VOCABULARY)])
    of_skill = rng.integers(VOCABULARY, size=(skills.shape[1], WORDS_PER_SKILL), dtype=np.int32)
    places = skills.indptr[:-1, None] + rng.integers(np.diff(skills.indptr)[:, None], size=shape)
    topical = of_skill[skills.indices[places], rng.integers(WORDS_PER_SKILL, size=shape)]
    general = (VOCABULARY ** rng.random(shape)).astype(np.int32) - 1
    chosen = np.where(rng.random(shape) < TOPICAL_SHARE, topical, general).ravel()
    starts = np.arange(0, len(chosen) + 1, TEXT_WORDS, dtype=np.int32)
    return pc.binary_join(pa.ListArray.from_arrays(starts, words.take(chosen)), " ")


def measure(model, data):
    with tempfile.TemporaryDirectory() as scratch:
        run = Path(scratch, "run")
        training = measure_process(
            [*GNNTEAM, "train", "--data", data, "--model", model, "--out", run, "--json"]
        )
        serving = measure_process([sys.executable, "-c", ASKING, run])
    results = json.loads(training.output)
    return {
        "train_seconds": training.cpu_seconds,
        "train_gib": training.peak_gib,
        "ndcg": results["test"]["ndcg@10"],
        "knn": results["baselines"]["knn"]["test"]["ndcg@10"],
        "serve_gib": serving.peak_gib,
        **json.loads(serving.output),
    }


if __name__ == "__main__":
    main()
