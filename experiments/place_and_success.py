"""The figures of docs/place-and-success.md: ``python -m experiments.place_and_success DATA``."""

from experiments.trials import comparison, print_table, trial_command

PLACED = ("patentsview-sample", "temporal:2021"), ("acl-anthology", "temporal:2024")
LABELLED = "tmdb-5000", "random"


@trial_command
def main(trials):
    """What the request's place adds, and what learning from failures does."""
    rows = []
    for model in trials.models:
        ignoring = trials(*LABELLED, model, settings={"evaluation.teams": "successful"})
        rows.append([model, *comparison(ignoring, trials(*LABELLED, model, "success"))])
    print_table(["Model", "Ignoring success", "Learning from it", "Gain (95% interval)"], rows)
    rows = [
        [data, model, *comparison(trials(data, split, model), trials(data, split, model, "place"))]
        for data, split in PLACED
        for model in trials.models
    ]
    print_table(["Data", "Model", "Without place", "With it", "Gain (95% interval)"], rows)


if __name__ == "__main__":
    main()
