"""The figures of docs/fairness.md: ``python -m experiments.fairness DATA_FOLDER``."""

from experiments.trials import print_table, trial_command
from gnnteam.fairness.reranking import METHODS, FairShares, Reranking
from gnnteam.plots import PALETTE, save_figure, styled_figure

POPULARITY = "opentf-dblp", "temporal:2019", "popularity"
TARGET = 0.07  # As in configs/fair-popularity.yaml.
GENDER = "tmdb-5000", "random", "gender"
# A curve's label, its fixed settings, and the one that varies.
CURVES = [
    ("in the loss: exposure", {}, "target_gap"),
    ("in the loss: vivaFemme", {"term": "vivafemme"}, "weight"),
    ("in the loss: vivaFemme, missed members", {"term": "vivafemme_missed"}, "weight"),
    ("before: resampling", {"term": None, "rebalance": "resample"}, "strength"),
    ("before: reweighting", {"term": None, "rebalance": "reweight"}, "strength"),
]
# For each data set, the values along each curve.
VALUES = {
    POPULARITY: [(0.3, 0.16, TARGET, 0.0), (0.001, 0.003, 0.006, 0.02), (0.3, 2), (1,), (1,)],
    GENDER: [(0.05, 0.0), (0.00002, 0.00007, 0.0003), (0.01, 0.03), (1,), (1,)],
}


@trial_command
def main(trials):
    """Accuracy against fairness before, in and after training, for the first model."""
    with styled_figure(10, 4.6) as figure:
        for axes, case in zip(figure.subplots(1, 2), VALUES, strict=True):
            plain, reranked, curves = frontier(trials, case, trials.models[0])
            draw(axes, case, plain, reranked, curves)
            rows = [("plain", plain), *((f"after: {r['method']}", r) for r in reranked)]
            rows += [
                (f"{name}, {v}", r) for name, curve in curves.items() for v, r in curve.items()
            ]
            print_table(
                [case[0], "nDCG@10", "Gap", "NDKL"],
                [
                    [name, f"{accuracy(r):.1f}", f"{r['gap']:.3f}", f"{r['ndkl']:.2f}"]
                    for name, r in rows
                ],
            )
        figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4)
        save_figure(figure, trials.images / "fairness.png")
    rows = []
    for model in trials.models:
        plain = audits(trials, POPULARITY, model)[0]
        [fair] = audits(trials, POPULARITY, model, {"target_gap": TARGET})
        rows.append(
            [
                model,
                f"{plain['gap']:.3f} to {fair['gap']:.3f}",
                f"{1 - fair['gap'] / plain['gap']:.0%}",
                f"{accuracy(plain):.1f} to {accuracy(fair):.1f}",
                f"{1 - accuracy(fair) / accuracy(plain):.1%}",
            ]
        )
    print_table(["Model", "Gap", "Closed", "nDCG@10", "Lost"], rows)


def audits(trials, case, model, fairness=None):
    """Of the model's own lists and, for a plain model, after each re-ranking."""
    data, split, groups = case
    standards = [FairShares(groups=groups)]
    if fairness is None:
        standards += [Reranking(groups=groups, method=method) for method in METHODS]
    settings = {"fairness": fairness and fairness | {"groups": groups}}
    return trials(data, split, model, settings=settings, standards=standards)["audits"]


def frontier(trials, case, model):
    plain, *reranked = audits(trials, case, model)
    curves = {
        label: {value: audits(trials, case, model, fixed | {key: value})[0] for value in values}
        for (label, fixed, key), values in zip(CURVES, VALUES[case], strict=True)
    }
    return plain, reranked, curves


def accuracy(audit):
    return 100 * audit["accuracy"]["ndcg@10"]


def draw(axes, case, plain, reranked, curves):
    for (label, curve), colour in zip(curves.items(), PALETTE, strict=False):
        points = [plain, *curve.values()]
        gaps, scores = [each["gap"] for each in points], list(map(accuracy, points))
        axes.plot(gaps, scores, "o-" if label.startswith("in") else "s:", color=colour, label=label)
    points = [(each["gap"], accuracy(each)) for each in reranked]
    axes.plot(*zip(*points, strict=True), "^", color=PALETTE[-1], label="after: five re-rankers")
    axes.plot(plain["gap"], accuracy(plain), "k*", markersize=12, label="plain")
    low, high = axes.get_ylim()
    axes.set_ylim(min(low, 0.8 * high), high)  # So that noise does not fill the picture.
    axes.set(title=f"{case[0]}, {case[2]}", xlabel="Gap (lower is fairer)", ylabel="nDCG@10 (%)")


if __name__ == "__main__":
    main()
