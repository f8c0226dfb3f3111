"""Erasing people from every file of a run. Rows are cut out, and no model is built or trained."""

import json
import re
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from gnnteam.data.corrections.changes import compare
from gnnteam.data.corrections.forgetting import Forgotten, phrases_for
from gnnteam.data.corrections.matching import NEW, rows_by_id
from gnnteam.data.folder import read_folder, save
from gnnteam.data.merging import with_column
from gnnteam.data.teams import Teams
from gnnteam.data.vocabulary import FoldedVocabulary
from gnnteam.errors import ConfigError, DataError, UntrustedError, did_you_mean
from gnnteam.files import names_in, remove, standing, write_json, write_text
from gnnteam.models.renumbering import Renumbering
from gnnteam.models.weights import Weights
from gnnteam.recommend.meaning import keep_only_vectors_of, vector_cache
from gnnteam.store import folder
from gnnteam.store.export import RECIPE
from gnnteam.store.locks import LOCK
from gnnteam.store.manifest import Manifest
from gnnteam.store.own_files import foreign_files, refuse_foreign_files
from gnnteam.store.publishing import TRACKING, UPDATING
from gnnteam.store.state import (
    CONTENTS,
    PARAMETERS,
    WEIGHTS,
    State,
    load_teams,
    load_weights,
    read_parquet,
    save_state,
    verified,
)
from gnnteam.store.update_log import UpdateLog
from gnnteam.training.updating.carrying import cut_down
from gnnteam.training.updating.drafts import take_over, tried
from gnnteam.training.updating.report import Update
from gnnteam.training.writer import write_embeddings

LIMITS = (
    "learned weights can still reflect their teams, in the scores of the skills and people that "
    "they worked with. To train that away: gnnteam train {config} --out {run} --overwrite",
    "source files, exports and copies of the run are as they were",
)
_OWN_EMAIL = re.compile(
    r"(?i)((work|personal|home|company|primary)[\W_]?)?(e-?)?mail([\W_]?address)?"
)
# What a page shows: the text between tags, but for styles and scripts.
_PAGE_TEXT = re.compile(r"(<(?:style|script)\b.*?</(?:style|script)>|<[^>]*>)", re.DOTALL)


def forget_people(run: Path, ids: list[str], draft: Path | None) -> Update:
    """Draft every file that changes, and then publish them. ``draft`` is None for a dry run."""
    histories = _histories(run)
    log, phrases = UpdateLog.read(run), []
    for id_ in ids:
        names = _names_of(id_, list(histories.values()), log.forgotten)
        log = replace(log, forgotten=log.forgotten.including(id_, names))
        phrases += phrases_for(id_, names)
    forgotten = log.forgotten
    erased = {part: forgotten.erase(teams) for part, teams in histories.items()}
    if emptied := [part for part, teams in erased.items() if not len(teams)]:
        raise DataError(f"{run / emptied[0]} would have no team left; train anew without them")
    # A team whose id named somebody is still the same team.
    histories = {part: _with_erased_ids(teams, forgotten) for part, teams in histories.items()}
    logs = _tracking_that_tells(run, phrases)
    notes = [f"{path} may name them, and is deleted" for path in logs]
    if any(vector_cache().glob("*.safetensors")):
        notes.append(f"{vector_cache()} keeps only the vectors of texts that this run still has")
    notes += _remaining(run, erased["serving"], forgotten)
    paths = {"run": shlex.quote(str(run)), "config": shlex.quote(str(run / folder.CONFIG))}
    notes += [limit.format(**paths) for limit in LIMITS]
    report = Update.of(compare(histories["serving"], erased["serving"]), notes)
    if draft is None:
        return report

    refuse_foreign_files(run, histories)
    log.write(draft)
    for part, teams in erased.items():
        _write_history(run, part, histories[part], teams, draft)
    _write_measurements(run, erased.get(folder.TEST_TEAMS), forgotten, draft)
    _write_page(run, forgotten, draft)
    try:
        write_embeddings(draft, tried(draft), Manifest.read(run).model)
    except (UntrustedError, ConfigError):  # The model's code is not at hand.
        _cut_embeddings(run, erased["serving"], forgotten, draft)
    for path in logs:
        remove(path)
    keep_only_vectors_of(erased["serving"])
    take_over(draft, run)
    return replace(report, written=True)


def _histories(run: Path) -> dict[str, Teams]:
    """The teams in each part of the run that holds any. A folder comes before those inside it."""
    parts = *folder.STATES, folder.PREVIOUS, folder.TEST_TEAMS
    found = {part: load_teams(run / part) for part in parts if standing(run / part).exists()}
    if (run / folder.DATA).exists():
        found[folder.DATA] = read_folder(run / folder.DATA)
    return found


def _names_of(id_: str, histories: list[Teams], forgotten: Forgotten) -> list[str]:
    """Every name and email that the run has had for an expert, who may be forgotten already."""
    experts = [teams.experts for teams in histories]
    rows = [row for table in experts for row in table.filter(pc.field("id") == id_).to_pylist()]
    if rows or id_ in forgotten:
        # Another column's address may be somebody else's, such as their manager's.
        own = [
            text
            for row in rows
            for column, text in row.items()
            if text and (column == "name" or _OWN_EMAIL.fullmatch(column))
        ]
        return list(map(str, own))
    for table in experts:
        if "name" in table.column_names:
            names = FoldedVocabulary(tuple(table["name"].fill_null("").to_pylist()))
            if (row := names.find([id_])[0]) >= 0:
                raise DataError(f"--forget takes ids, and that of {id_!r} is {table['id'][row]}")
    known = {each for teams in histories for each in teams.expert_vocabulary.ids}
    raise DataError(f"there is no expert {id_!r} to forget{did_you_mean(id_, known)}")


def _with_erased_ids(teams: Teams, forgotten: Forgotten) -> Teams:
    return replace(teams, columns=_with_erased_team_ids(teams.columns, forgotten))


def _with_erased_team_ids(table: pa.Table, forgotten: Forgotten) -> pa.Table:
    return with_column(table, "id", forgotten.team_ids(table["id"]))


def _write_history(run: Path, part: str, before: Teams, after: Teams, draft: Path) -> None:
    if part == folder.DATA:
        save(after, draft / part)
    elif part == folder.TEST_TEAMS:
        save_state(draft / part, after, {})
    else:
        state, learns = replace(State.load(run / part), teams=before), part != "tested"
        parameters = load_weights(verified(run / part, PARAMETERS)) if learns else Weights("")
        fairness = folder.stored_settings(run).get("fairness") or {}
        rows = Renumbering.between(before, after, fairness.get("groups"))
        fitted = cut_down(run, state, parameters, after, rows, draft)
        files = {WEIGHTS: fitted.weights} | ({PARAMETERS: fitted.parameters} if learns else {})
        save_state(draft / part, after, files, fitted.snapshots)


def _write_measurements(run: Path, test: Teams | None, forgotten: Forgotten, draft: Path) -> None:
    """The rankings close up, so that no gap shows where somebody stood."""
    for name in folder.PREDICTIONS, folder.PER_TEAM:
        if test is None or not (run / name).exists():
            continue
        table = _rows_of(_with_erased_team_ids(_read(run / name), forgotten), test.columns)
        if name == folder.PREDICTIONS:
            experts = pa.table({"id": pc.unique(table["expert"].cast(pa.string()))})
            gone = experts["id"].filter(forgotten.among(experts))
            table = table.filter(pc.invert(pc.is_in(table["expert"].cast(pa.string()), gone)))
            teams, places = rows_by_id(test.columns, table), np.arange(len(table))
            firsts = np.maximum.accumulate(places * (np.diff(teams, prepend=NEW) != 0))
            table = with_column(table, "rank", pa.array(places - firsts + 1, table["rank"].type))
        pq.write_table(table, draft / name)


def _cut_embeddings(run: Path, serving: Teams, forgotten: Forgotten, draft: Path) -> None:
    """Keep the rows of those who stay. Terms and voters need the model, and so are left out."""
    source, target = run / folder.EMBEDDINGS, draft / folder.EMBEDDINGS
    if not (source / RECIPE).exists():
        return
    skills = pa.table({"id": pa.array(serving.skill_vocabulary.ids, pa.string())})
    recipe = folder.read_json(source / RECIPE)
    for key in {"unavailable", "ranked_last"} & set(recipe):
        recipe[key] = [id_ for id_ in recipe[key] if id_ not in forgotten]
    if "noise" in recipe:
        recipe["noise"] = [s for s in recipe["noise"] if serving.skill_vocabulary.find([s])[0] >= 0]
    write_json(target / RECIPE, recipe)
    for kind, left in ("experts", serving.experts), ("skills", skills), ("teams", serving.columns):
        if (path := source / f"{kind}.parquet").exists():
            table = _read(path)
            table = _with_erased_team_ids(table, forgotten) if kind == "teams" else table
            pq.write_table(_rows_of(table, left), target / path.name, use_dictionary=False)


def _write_page(run: Path, forgotten: Forgotten, draft: Path) -> None:
    if (run / folder.REPORT).exists():
        pieces = _PAGE_TEXT.split((run / folder.REPORT).read_text(encoding="utf-8"))
        pieces[::2] = forgotten.redact_texts(pa.array(pieces[::2])).to_pylist()
        write_text(draft / folder.REPORT, "".join(pieces))


def _tracking_that_tells(run: Path, phrases: list[str]) -> list[Path]:
    """wandb's runs cannot be edited, so one goes whole if it names somebody or holds tables."""
    # Its log has no separators around a text, so a mention need not be a whole word.
    spellings = {text.lower().encode() for p in phrases for text in (p, json.dumps(p)[1:-1])}

    def tells(path: Path) -> bool:
        if path.suffix in (".parquet", ".safetensors"):
            return True
        content = path.read_bytes().lower()
        return any(spelling in content for spelling in spellings)

    logs = []
    for entry in sorted((run / TRACKING).glob("*")):
        files = [path for path in (entry, *entry.rglob("*")) if path.is_file()]
        if not entry.is_symlink() and any(tells(path) for path in files if not path.is_symlink()):
            logs.append(entry)
    return logs


def _remaining(run: Path, serving: Teams, forgotten: Forgotten) -> list[str]:
    """Notes on what may name them still, and is not for this command to change."""
    own = {*folder.OUTPUTS, TRACKING, LOCK, UPDATING}
    others = [run / name for name in names_in(run) if name not in own]
    others += foreign_files(run, [folder.SNAPSHOTS])
    notes = [f"{path} is no part of the run, and was not searched" for path in others]
    if forgotten.mentions(pa.array(serving.skill_vocabulary.ids, pa.string())):
        notes.append("a skill has their id or name in it; correct the teams that list it")
    described = folder.CONFIG, folder.METRICS, folder.MANIFEST, f"serving/{CONTENTS}"
    paths = filter(Path.exists, (run / name for name in described))
    texts = {path: path.read_text(encoding="utf-8") for path in paths}
    texts[run / "serving" / WEIGHTS] = str(State.load(run / "serving").weights.flatten()[0])
    return notes + [
        f"{path} has their id or name in a path, setting or group; a new training rewrites it"
        for path, text in texts.items()
        if forgotten.mentions(pa.array([text]))
    ]


def _rows_of(table: pa.Table, left: pa.Table) -> pa.Table:
    return table.filter(rows_by_id(left, table) != NEW)


def _read(path: Path) -> pa.Table:
    with folder.reading(path):
        return read_parquet(path)
