"""The figures of docs/streaming.md: ``python -m experiments.streaming DATA_FOLDER``."""

import numpy as np

from experiments.trials import comparison, print_table, trial_command
from gnnteam.evaluation.report.charts import draw_stream
from gnnteam.plots import save_figure, styled_figure

DATA = "opentf-dblp", "temporal:2019"
RETRAINED = "path", "sage"


@trial_command
def main(trials):
    """A stream beside plain training, and a warm start beside retraining and a frozen model."""
    gains, costs = [], []
    for model in trials.models:
        plain = trials(*DATA, model)
        streamed = trials(*DATA, model, "streaming", {"stream.retrain": model in RETRAINED})
        ratio = streamed["ndcg"] / plain["ndcg"] - 1
        gains.append([model, *comparison(plain, streamed), f"{ratio:+.1%}"])
        if model in RETRAINED:
            costs.append([model, *keeping_up(streamed["snapshots"])])
        if model == "path":
            with styled_figure(9, 3.2) as figure:
                draw_stream(streamed["snapshots"], figure)
                save_figure(figure, trials.images / f"streaming-{model}.png")
    print_table(["Model", "Plain", "Streaming", "Gain (95% interval)", "Relative"], gains)
    print_table(["Model", "Warm", "Scratch", "Frozen", "Accuracy kept", "Cheaper by"], costs)


def keeping_up(snapshots):
    """Means over the snapshots from the third on, which are the first to test a warm start."""
    (warm, warm_cost), (scratch, scratch_cost), (frozen, _) = (
        np.mean(
            [[s["tests"][way][key] for key in ("ndcg@10", "seconds")] for s in snapshots[2:]], 0
        )
        for way in ("warm", "scratch", "frozen")
    )
    return [
        f"{100 * warm:.1f} in {warm_cost:.0f} s",
        f"{100 * scratch:.1f} in {scratch_cost:.0f} s",
        f"{100 * frozen:.1f}",
        f"{warm / scratch:.1%}",
        f"{scratch_cost / warm_cost:.1f}x",
    ]


if __name__ == "__main__":
    main()
