"""How well the words of a held-out team find its skills and its members.

python -m experiments.descriptions RUN           # the run's test teams, ranked by its model
python -m experiments.descriptions RUN --tune    # its newest other teams, ranked by neighbours

``paraphrases.csv`` holds model-written requests for the Kubernetes enhancement proposals of 2023,
in everyday words. Give it as ``--asked`` with a run trained under ``--split temporal:2023``.
"""

import argparse
import csv
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from gnnteam.cli.output import print_rows
from gnnteam.data.incidence import from_lists, translate
from gnnteam.data.teams import Teams
from gnnteam.devices import CPU
from gnnteam.metrics.ranking import find_hits, ranking_metrics
from gnnteam.models.ranking import rank
from gnnteam.models.registry import make_scorer
from gnnteam.models.requests import Related, Requests
from gnnteam.models.scorer import Scorer
from gnnteam.models.weights import Weights
from gnnteam.recommend.batch import IDS
from gnnteam.recommend.descriptions import Matching, Reading, SkillFinder
from gnnteam.runs.run import Run, open_run

TRIED = {
    "voters": (10, 100),
    "power": (1, 4),
    "overlap_power": (0, 2),
    "cutoff": (0.2, 0.6),
    "most": (5, 12),
    "named_from": (0, 0.75, 2),  # At 2, no skill counts as named.
}
TRIED_WITH_MODEL = {"model_power": (4, 16)}
MOST_VALIDATION_TEAMS = 3000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("run")
    parser.add_argument("--tune", action="store_true", help="vary each setting in turn")
    parser.add_argument("--teams", type=int, default=2000, help="held-out teams to sample")
    parser.add_argument("--whole", action="store_true", help="ask with title and text, not title")
    parser.add_argument("--text-model", help="a sentence-transformers model to measure too")
    parser.add_argument("--asked", help="a CSV file of id and text: ask for these teams so")
    arguments = parser.parse_args()
    run = open_run(arguments.run, "tested")
    print_rows((tune if arguments.tune else measure)(run, arguments))


def tune(run: Run, arguments: argparse.Namespace) -> list[dict]:
    oldest_first = np.argsort(run.teams.years, kind="stable")
    cut = len(oldest_first) - min(len(oldest_first) // 4, MOST_VALIDATION_TEAMS)
    past, newest = map(run.teams.take, np.split(oldest_first, [cut]))
    held_out, texts = sample(newest, arguments)
    baseline = run.manifest.baselines.get("knn")  # A run of knn itself has none.
    knn = Weights("knn", settings=baseline["settings"]) if baseline else run.scorer.weights
    scorer, finder = make_scorer(knn, past, CPU), SkillFinder.of(past, arguments.text_model)
    tried = TRIED_WITH_MODEL if arguments.text_model else TRIED
    rows = []
    for change in [{}, *({name: value} for name, values in tried.items() for value in values)]:
        finder.matching = replace(Matching(), **change)
        setting = ", ".join(f"{name}={value}" for name, value in change.items()) or "defaults"
        readings = list(finder.read(texts, keywords=False))
        rows.append({"setting": setting} | judge(scorer, readings, held_out))
    return rows


def measure(run: Run, arguments: argparse.Namespace) -> list[dict]:
    held_out, texts = sample(run.test_teams, arguments)
    rows = []
    for model in dict.fromkeys([None, arguments.text_model]):
        readings = list(SkillFinder.of(run.teams, model).read(texts, keywords=False))
        rows.append({"compared by": model or "words"} | judge(run.scorer, readings, held_out))
    return rows


def sample(teams: Teams, arguments: argparse.Namespace) -> tuple[Teams, list[str]]:
    """Some teams that have skills and a title, and the words with which each is asked for."""
    usable = teams.columns["title"].is_valid().to_numpy() & (np.diff(teams.skills.indptr) > 0)
    some = teams.take(
        np.random.default_rng(0).permutation(np.flatnonzero(usable))[: arguments.teams]
    )
    if arguments.asked:
        with Path(arguments.asked).open(encoding="utf-8") as file:
            texts = {row["id"]: row["text"] for row in csv.DictReader(file)}
        return some, [texts[id_] for id_ in some.columns["id"].to_pylist()]
    return some, (some.texts if arguments.whole else some.columns["title"]).to_pylist()


def judge(scorer: Scorer, readings: list[Reading], teams: Teams) -> dict[str, float]:
    """Percentages, averaged over teams. Skills and members never seen before count as missed.

    Precision, recall and F1 are of the chosen skills. The rest is nDCG@10 of the members, asked
    for by those skills, by the text with the skills that it names, and by the team's own skills.
    """
    past = scorer.teams
    true = translate(teams.skills, teams.skill_vocabulary, past.skill_vocabulary)
    members = translate(teams.members, teams.expert_vocabulary, past.expert_vocabulary)
    chosen, named = (
        from_lists(pa.array(lists, IDS), past.skill_vocabulary)
        for lists in ([each.skills for each in readings], [each.named for each in readings])
    )

    def ndcgs(skills: csr_array, **parts: Any) -> np.ndarray:
        requests = replace(Requests.of_skills(skills, past.num_experts), **parts)
        ranked, _ = rank(scorer, requests, 10)
        return ranking_metrics(find_hits(ranked, members), np.diff(teams.members.indptr))["ndcg@10"]

    right, asked, needed = (each.sum(axis=1) for each in (chosen * true, chosen, teams.skills))
    related = Related.stacked([each.related for each in readings]) if readings[0].related else None
    by_text = ndcgs(named, texts=pa.array([each.text for each in readings]), related=related)
    shares = {
        "precision": right / asked.clip(min=1),
        "recall": right / needed,
        "F1": 2 * right / (asked + needed),
        "by chosen skills": ndcgs(chosen),
        "by text": by_text,
        "by own skills": ndcgs(true),
    }
    return {
        "skills": float(asked.mean()),
        **{name: 100 * float(values.mean()) for name, values in shares.items()},
        "±95%": 196 * float(by_text.std() / np.sqrt(len(by_text))),
    }


if __name__ == "__main__":
    main()
