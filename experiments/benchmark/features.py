"""What is timed. Each feature does the same work through each interface that offers it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np

import gnnteam
from experiments.benchmark import races
from experiments.benchmark.firm import QUARTER, SEATS, SEATS_BY_ROLE
from experiments.benchmark.inputs import REQUESTS, STREAMED, Inputs
from experiments.importing.dblp_speed import (
    collect_with_text,
    import_only,
    import_with_text,
    parse_only,
)
from gnnteam import diversity, formation, itinerary, reviewers
from gnnteam.data.statistics import describe

Work = Callable[[], Any]
Prepare = Callable[[Inputs], Work]
ONE_EPOCH = {"train.epochs": 1}
DUMP = Path("dblp.json")
TRAIN = "train --data teams --set train.epochs=1 --out run --overwrite"
# The commands that make what features read, by its path. Each may need an earlier one.
MADE = {
    "run": TRAIN,
    "firm": "train --data firm-teams --set train.epochs=1 --out firm",
    "plan.csv": "staff firm --projects quarter.csv --bookings bookings.csv --out plan.csv",
}
COPIES = {"copy": "run", "firm-copy": "firm"}
CLIENT = {"client": "Client 1"}
PERIOD = dict(zip(("start", "end"), map(str, QUARTER), strict=True))


@dataclass(frozen=True)
class Peer:
    name: str
    prepare: Prepare
    wanted: float  # How many times faster than the peer we mean to be.


@dataclass(frozen=True)
class Feature:
    """``out`` is free before each call, and the ``COPIES`` are fresh.

    Attributes:
        cli, make: arguments, in which ``{size}`` and the like are filled in from the inputs.
        python: does what a user would do once, and returns the call to time.
        http: a path, and a function from the inputs to the bodies to post in turn.
        targets: the most seconds, by interface.
    """

    name: str
    cli: str = ""
    python: Prepare | None = None
    http: tuple[str, Callable[[Inputs], list[Any]]] | None = None
    make: str = ""
    peer: Peer | None = None
    targets: dict[str, float] = field(default_factory=dict)

    @property
    def trains(self) -> bool:
        return bool({"train", "--train", "sweep"} & set(self.cli.split()))

    @property
    def needs(self) -> list[str]:
        """Those of ``MADE`` that it reads. The first is the run."""
        words = [COPIES.get(word, word) for word in self.cli.split()]
        return [] if self.cli == TRAIN else [path for path in MADE if path in words]


def whole(work: Work) -> Prepare:
    return lambda _: work


def asking(ask: Callable[[Any, list[str]], Any], path: str = "run") -> Prepare:
    """One request after another, each for other skills, to a run that stays open."""

    def prepare(inputs: Inputs) -> Work:
        run, tasks = gnnteam.open_run(path), cycle(inputs.tasks)
        return lambda: ask(run, next(tasks))

    return prepare


def posting(path: str, body: Callable[[list[str]], Any]) -> tuple[str, Callable[..., list[Any]]]:
    return path, lambda inputs: [body(skills) for skills in inputs.tasks]


def _stream(inputs: Inputs) -> None:
    pool = formation.pool_from_teams(gnnteam.load("teams"))
    stream = formation.Stream(pool, formation.Request(()))
    for number, skills in enumerate(inputs.tasks[:STREAMED]):
        stream.place(str(number), tuple(skills))


def _hire() -> None:
    gnnteam.hire("experts.csv", "projects.csv", 300)


def _assign() -> None:
    settings = reviewers.AssignmentConfig(max_load=6)
    reviewers.assign_reviewers(reviewers.read_conference(scores="scores.npy"), settings)


def _plan() -> None:
    settings = itinerary.PlanConfig(iterations=2000, travel_minutes=5)
    itinerary.plan(itinerary.read_programme("programme.csv", timezone="UTC"), settings)


def _score_team(inputs: Inputs) -> Work:
    return lambda: gnnteam.open_run("run").score_team(inputs.team)


def _replace(inputs: Inputs) -> Work:
    return partial(gnnteam.open_run("firm").recommend, replace=inputs.team[0])


def _staff_again(inputs: Inputs) -> Work:
    run = gnnteam.open_run("firm")
    return partial(run.staff, "quarter.csv", "bookings.csv", "plan.csv", without=[inputs.planned])


def _measure_own_vectors(_: Inputs) -> None:
    *_, test = gnnteam.split_graph(gnnteam.load("teams"))
    teams, experts = (np.ones((test[kind].num_nodes, 64)) for kind in ("team", "expert"))
    gnnteam.Evaluator(test).evaluate_vectors(teams, experts.cumsum(0))


FEATURES = (
    Feature("help", "--help", targets={"CLI": 0.3}),
    Feature(
        "generate",
        "data generate --teams {size} --out out",
        lambda inputs: lambda: gnnteam.save(gnnteam.generate(inputs.size), "out"),
    ),
    Feature(
        "import table",
        "data import teams.csv --out out",
        whole(lambda: gnnteam.save(gnnteam.import_data("teams.csv").teams, "out")),
    ),
    Feature(
        "import DBLP",
        "data import dblp.json --out out",
        whole(lambda: import_with_text(DUMP)),
        peer=Peer("a plain loop", whole(lambda: collect_with_text(DUMP)), 2),
    ),
    Feature(
        "import DBLP without abstracts",
        "data import dblp.json --no-text --out out",
        whole(lambda: import_only(DUMP)),
        peer=Peer("json.loads", whole(lambda: parse_only(DUMP)), 3),
    ),
    Feature(
        "import exports",
        "data import exports --context Client --out out",
        whole(lambda: gnnteam.import_data("exports")),
    ),
    Feature(
        "import git",
        "data import history.git --out out",
        whole(lambda: gnnteam.import_data("history.git")),
    ),
    Feature("stats", "data stats teams", whole(lambda: describe(gnnteam.load("teams")))),
    Feature(
        "train",
        TRAIN,
        whole(lambda: gnnteam.train("teams", out="out", settings=ONE_EPOCH)),
        make="train DATA={folder}/teams 'ARGS=--set train.epochs=1 --out {folder}/out'",
    ),
    Feature(
        "train stream",
        "train streaming --data teams --model sage --set train.epochs=1 --out out",
        whole(
            lambda: gnnteam.train("teams", "streaming", model="sage", out="out", settings=ONE_EPOCH)
        ),
    ),
    Feature(
        "train seq2seq",
        "train --data teams --model seq2seq --set train.epochs=1 --out out",
        whole(lambda: gnnteam.train("teams", model="seq2seq", out="out", settings=ONE_EPOCH)),
    ),
    Feature(
        "split and measure a graph", python=lambda inputs: partial(_measure_own_vectors, inputs)
    ),
    Feature(
        "sweep",
        "sweep --data teams --model sage --set train.epochs=1 --trials 2 --out out",
        whole(
            lambda: gnnteam.sweep("teams", model="sage", trials=2, settings=ONE_EPOCH, out="out")
        ),
    ),
    Feature(
        "update", "update copy --data new.csv", whole(lambda: gnnteam.update("copy", "new.csv"))
    ),
    Feature(
        "update and train",
        "update copy --data new.csv --train",
        whole(lambda: gnnteam.update("copy", "new.csv", train=True)),
    ),
    Feature(
        "update from exports",
        "update firm-copy --data exports",
        whole(lambda: gnnteam.update("firm-copy", "exports")),
    ),
    Feature(
        "forget",
        "update firm-copy --forget {person}",
        lambda inputs: partial(gnnteam.update, "firm-copy", forget=inputs.team[:1]),
    ),
    Feature(
        "evaluate on new teams",
        "evaluate run --data new.csv",
        whole(lambda: gnnteam.open_run("run").evaluate(data="new.csv")),
    ),
    Feature(
        "evaluate",
        "evaluate run",
        whole(lambda: gnnteam.open_run("run").evaluate()),
        targets={"Python": 10},
    ),
    Feature("compare", "compare run", whole(lambda: gnnteam.compare(["run"]))),
    Feature("audit", "audit run", whole(lambda: gnnteam.open_run("run").audit())),
    Feature("export", "export run --out out", whole(lambda: gnnteam.open_run("run").export("out"))),
    Feature(
        "recommend",
        "recommend run --skills {skills}",
        asking(lambda run, skills: run.recommend(skills)),
        posting("/recommend", lambda skills: {"skills": skills}),
        targets={"CLI": 2.5, "HTTP": 0.01},
    ),
    Feature(
        "recommend for a text",
        "recommend run --text {skills}",
        asking(lambda run, skills: run.recommend(text=" ".join(skills))),
        posting("/recommend", lambda skills: {"text": " ".join(skills)}),
    ),
    Feature(
        "recommend for a client and role",
        "recommend firm --skills {skills} --given 'client=Client 1' --role Lead",
        asking(lambda run, skills: run.recommend(skills, given=CLIENT, role="Lead"), "firm"),
        posting("/recommend", lambda skills: {"skills": skills, "given": CLIENT, "role": "Lead"}),
    ),
    Feature(
        "replace",
        "recommend firm --replace {person}",
        _replace,
        ("/recommend", lambda inputs: [{"replace": person} for person in inputs.team]),
    ),
    Feature(
        "recommend and explain",
        "recommend run --skills {skills} --explain",
        asking(lambda run, skills: run.recommend(skills, explain=True)),
        posting("/recommend", lambda skills: {"skills": skills, "explain": True}),
    ),
    Feature(
        "recommend fairly",
        "recommend run --skills {skills} --rerank det_greedy",
        asking(lambda run, skills: run.recommend(skills, fairness="det_greedy")),
        posting("/recommend", lambda skills: {"skills": skills, "fairness": "det_greedy"}),
    ),
    Feature(
        f"recommend for {REQUESTS}",
        "recommend run --queries requests.csv",
        asking(lambda run, _: run.recommend_file("requests.csv")),
        ("/recommend", lambda inputs: [[{"skills": skills} for skills in inputs.tasks]]),
        targets={"Python": REQUESTS / 2000},
    ),
    Feature("score-team", "score-team run --members {team}", _score_team),
    Feature(
        "form",
        "form run --skills {skills}",
        asking(lambda run, skills: run.form(skills)),
        posting("/form", lambda skills: {"skills": skills}),
        targets={"Python": 0.2, "HTTP": 0.2},
    ),
    Feature(
        "form for roles and a period",
        f"form firm --skills {{skill}} --roles '{SEATS}' --start {QUARTER[0]} --end {QUARTER[1]}",
        asking(lambda run, skills: run.form(skills[:1], roles=SEATS_BY_ROLE, **PERIOD), "firm"),
        posting("/form", lambda skills: {"skills": skills[:1], "roles": SEATS_BY_ROLE, **PERIOD}),
        targets={"Python": 0.2, "HTTP": 0.2},
    ),
    Feature(
        "form stream",
        "form teams --stream stream.csv --no-baselines",
        lambda inputs: partial(_stream, inputs),
    ),
    Feature(
        "staff",
        "staff run --projects upcoming.csv",
        asking(lambda run, _: run.staff("upcoming.csv")),
        ("/staff", lambda inputs: [{"projects": inputs.upcoming}]),
    ),
    Feature(
        "staff roles around bookings",
        "staff firm --projects quarter.csv --bookings bookings.csv",
        asking(lambda run, _: run.staff("quarter.csv", "bookings.csv"), "firm"),
    ),
    Feature(
        "staff again",
        "staff firm --projects quarter.csv --bookings bookings.csv --previous plan.csv "
        "--without {planned}",
        _staff_again,
        targets={"Python": 1},
    ),
    Feature(
        "attribute-skills",
        "attribute-skills teams --skills {skills}",
        lambda inputs: lambda: formation.attribute_skills(gnnteam.load("teams"), inputs.tasks[0]),
    ),
    Feature(
        "hire", "hire --experts experts.csv --projects projects.csv --budget 300", whole(_hire)
    ),
    Feature(
        "study-groups",
        "study-groups class.csv --size 5",
        whole(lambda: formation.study_groups(formation.read_class("class.csv"), 5)),
    ),
    Feature(
        "assign-reviewers",
        "assign-reviewers --scores scores.npy --max-load 6",
        whole(_assign),
        peer=Peer("OR-Tools", races.assignment_on_all_arcs, 5),
    ),
    Feature(
        "plan",
        "plan --programme programme.csv --timezone UTC --travel-minutes 5 --iterations 2000",
        whole(_plan),
    ),
    Feature(
        "diverse-team",
        "diverse-team --items players.csv --size 8",
        whole(lambda: diversity.diverse_team(diversity.read_pool("players.csv"), 8)),
    ),
    Feature("Steiner tree", python=races.steiner, peer=Peer("rustworkx", races.stock_steiner, 2)),
    Feature("cheapest team", python=races.cover, peer=Peer("HiGHS", races.stock_cover, 2)),
    *(
        Feature(
            f"{name} step", python=races.step(name), peer=Peer("PyG", races.step(name, True), x)
        )
        for name, x in {"sage": 4, "gat": 2, "metapath2vec": 3}.items()
    ),
)
