"""A pool from plain tables or from past teams."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array, diags_array, triu

from gnnteam.data.columns import EXPERT_COLUMNS, with_aliases
from gnnteam.data.expert_files import read_expert_table
from gnnteam.data.incidence import column_counts, from_lists
from gnnteam.data.skill_tables import read_skill_table
from gnnteam.data.tables import Column, Table, read_table
from gnnteam.data.teams import Teams, commonest_spellings
from gnnteam.data.text.weighting import only
from gnnteam.data.vocabulary import Vocabulary
from gnnteam.errors import ConfigError, DataError, did_you_mean
from gnnteam.formation.algorithms.network import TieGraph
from gnnteam.formation.inference import with_inferred_skills
from gnnteam.formation.pool import ALIASES, AMOUNT, Pool
from gnnteam.formation.roles import Roles, past_roles
from gnnteam.guard import spares_inputs

logger = logging.getLogger(__name__)

HALF_LIFE = 5.0
# Sharing a larger team says little about two people, and all its pairs would cost its size squared.
LARGEST_TYING_TEAM = 500
MOST_PAIRS = 200_000_000

_READ_OTHERWISE = ("name", "gender", "skills", "capacity")
POOL_COLUMNS = (
    *with_aliases(
        [column for column in EXPERT_COLUMNS if column.name not in _READ_OTHERWISE],
        {**ALIASES, "id": ("name",)},
    ),
    Column("level", "number", required=False, within=AMOUNT),
    Column("load", "number", required=False, within=AMOUNT),
)
# In hiring it counts projects, and may be far above full time.
CAPACITY = Column("capacity", "share", required=False, within=AMOUNT)
TIE_COLUMNS = (
    Column("source", aliases=("from",)),
    Column("target", aliases=("to",)),
    Column("cost", "number", aliases=("distance",), within=AMOUNT),
    Column("strength", "number", required=False, within=AMOUNT),
    Column("year", "year", required=False),
)


@spares_inputs
def read_pool(
    experts: str | Path,
    ties: str | Path | None = None,
    *,
    list_separator: str | None = None,
    skills: bool = True,
    fte: bool = True,
) -> Pool:
    """Read a table of experts (``id``, ``skills``, any attributes), and perhaps one of ties.

    Args:
        skills: false if a skill table will follow, which makes that column optional.
        fte: whether a column of that name is the ``capacity``.
    """
    # In order of id, so that equal teams are ranked by id and not by row.
    rows = _read_experts(experts, list_separator, skills, fte).sort_by("id")
    vocabulary = commonest_spellings(pc.list_flatten(rows["skills"]))
    levels = csr_array(from_lists(rows["skills"], vocabulary).T, dtype=float)
    if "level" in rows.column_names:
        levels.data = rows["level"].fill_null(0).to_numpy()[levels.indices]
    ids = Vocabulary(tuple(rows["id"].to_pylist()))
    rated, attributes = "level" in rows.column_names, rows.drop_columns("skills")
    pool = Pool(ids, vocabulary, levels, attributes, rated=rated, roles=Roles.of(attributes))
    if "skill_levels" in rows.column_names:
        pool = _with_declared_skills(pool, rows)
    return pool if ties is None else with_ties(pool, ties)


@spares_inputs
def pool_from_teams(
    teams: Teams,
    *,
    min_skill_teams: int | None = None,
    min_joint_teams: int = 1,
    half_life: float = HALF_LIFE,
) -> Pool:
    """Experts are tied to their past teammates, and hold the skills that they declare.

    The skills of somebody who declares none are inferred from their past teams.

    A tie costs one minus the Jaccard index of its ends' teams, and its strength is the number
    of joint teams. A team of more than ``LARGEST_TYING_TEAM`` ties nobody.

    Args:
        min_skill_teams: the teams with a skill that it takes to hold it undeclared.
        min_joint_teams: the joint teams that it takes to be tied.
        half_life: the years after which a joint team counts half as much for ``temporal``.
    """
    pool = Pool(
        teams.expert_vocabulary,
        teams.skill_vocabulary,
        csr_array(teams.declared.T, dtype=float),
        teams.experts,
        _ties_of_teams(teams, min_joint_teams, half_life),
        rated=teams.has_levels,
        team_counts=column_counts(teams.members),
        roles=Roles.of(teams.experts, past_roles(teams)),
    )
    return with_inferred_skills(pool, teams, min_skill_teams)


def _with_declared_skills(pool: Pool, experts: pa.Table) -> Pool:
    """Each expert who lists ``skills`` in a table holds those and no others.

    Without ``skill_levels``, one that they had declared before keeps its level.
    """
    columns = [name for name in ("id", "skills", "skill_levels") if name in experts.column_names]
    listing = Teams.of_experts(experts.select(columns))
    listed, earlier = listing.declared.tocoo(), pool.declared.tocoo()
    if not listed.nnz:
        return pool
    skills = pool.skills.grown(listing.skill_vocabulary)
    rows = skills.find(listing.skill_vocabulary.ids)[listed.col]
    people = pool.experts.find(listing.expert_vocabulary.ids)[listed.row]
    shape = len(skills), len(pool)
    kept = ~np.isin(earlier.col, people)
    if not listing.has_levels:
        cells = np.ravel_multi_index((earlier.row, earlier.col), shape)
        kept |= np.isin(cells, np.ravel_multi_index((rows, people), shape))
    pairs = np.append(earlier.row[kept], rows), np.append(earlier.col[kept], people)
    declared = _highest_levels(*pairs, np.append(earlier.data[kept], listed.data), shape=shape)
    inferred = csr_array(shape) if pool.inferred is None else pool.inferred
    inferred = only(inferred, ~np.isin(inferred.indices, people))
    inferred.resize(shape)
    skills = pool.skills if skills == pool.skills else skills
    rated = pool.rated or listing.has_levels
    return replace(pool.with_skills(declared, inferred), skills=skills, rated=rated)


def _ties_of_teams(teams: Teams, min_joint_teams: int, half_life: float) -> TieGraph:
    sizes = np.diff(teams.members.indptr).astype(float)
    tying = sizes <= LARGEST_TYING_TEAM
    if not tying.all():
        logger.info(
            f"Teams of over {LARGEST_TYING_TEAM} members tie nobody, and here there are "
            f"{(~tying).sum():,}"
        )
    if sizes[tying] @ sizes[tying] > MOST_PAIRS:
        raise DataError(
            f"these teams, of up to {sizes[tying].max():,.0f} members, make more than "
            f"{MOST_PAIRS:,} pairs of teammates; leave out the largest"
        )
    members = teams.members[tying]
    joint = triu(members.T @ members, k=1, format="coo")
    tied = joint.data >= min_joint_teams
    source, target, shared = joint.row[tied], joint.col[tied], joint.data[tied].astype(float)
    counts = column_counts(members)
    cost = 1 - shared / (counts[source] + counts[target] - shared)
    recent_work = None
    if not np.isnan(teams.years).all() and len(source):
        worth = (recency(teams.years, half_life) * (teams.outcomes >= 0))[tying]
        recent_work = csr_array(members.T @ diags_array(worth) @ members)[source, target]
    return TieGraph.from_ties(teams.num_experts, source, target, cost, shared, recent_work)


@spares_inputs
def with_ties(pool: Pool, path: str | Path, half_life: float = HALF_LIFE) -> Pool:
    """Replace the network by that of a table with ``source``, ``target`` and ``cost``."""
    experts = pool.experts
    table = read_table(path, TIE_COLUMNS, allow_empty=True)
    cost = table["cost"].to_numpy()
    strength = recent_work = None
    if "strength" in table:
        strength = table["strength"].to_numpy()
        strength = np.where(np.isnan(strength), 1 / (1 + cost), strength)
    if "year" in table and table["year"].null_count < len(table):
        recent_work = recency(table["year"].cast(pa.float64()).to_numpy(), half_life)
    ends = _ids(table, "source", experts), _ids(table, "target", experts)
    return replace(pool, network=TieGraph.from_ties(len(pool), *ends, cost, strength, recent_work))


@spares_inputs
def with_attributes(pool: Pool, path: str | Path, list_separator: str | None = None) -> Pool:
    """Lay an expert table, such as one of today's prices, over the pool's own, cell by cell.

    Somebody for whom it lists skills declares those and no others, at level 1 where they are new.
    It may call people by name. Those whom the pool lacks join it at the end, without ties.
    """
    table = _read_experts(path, list_separator, needs_skills=False)
    ids = _known_ids(pool, table["id"].to_pylist(), path)
    table = table.set_column(table.column_names.index("id"), "id", pa.array(ids, pa.string()))
    if strangers := sorted(set(ids).difference(pool.experts.ids)):
        others = f" and {len(strangers) - 1:,} more" if len(strangers) > 1 else ""
        names = pool.attributes["name"].cast(pa.string()).to_pylist() if pool.has("name") else []
        first = f"{strangers[0]!r}{did_you_mean(strangers[0], filter(None, names))}"
        logger.warning("%s: took %s%s to be new, and on no past team", path, first, others)
        pool = _with_newcomers(pool, strangers)
    rows = pc.index_in(pa.array(pool.experts.ids, pa.string()), table["id"].combine_chunks())
    added = table.take(rows).drop_columns(["id", "skills"])
    pool = _with_declared_skills(pool, table)
    columns = dict(zip(pool.attributes.column_names, pool.attributes.columns, strict=True))
    for name, cells in zip(added.column_names, added.columns, strict=True):
        columns[name] = _overlaid(columns[name], cells) if name in columns else cells
    attributes = pa.table(columns)
    roles = Roles.of(attributes, pool.roles.past if pool.roles else None)
    return replace(pool, attributes=attributes, roles=roles)


def as_ids(pool: Pool, written: Sequence[str]) -> list[str]:
    """With the id in place of each name, or other spelling, of somebody in the pool."""
    if (pool.experts.find(written) >= 0).all():
        return list(written)
    # That package is slow to load.
    from gnnteam.formation.staffing.reading.people import Directory

    directory, ids = Directory(pool), pool.experts.ids
    return [ids[directory.find(text)] if directory.knows(text) else text for text in written]


def _known_ids(pool: Pool, written: list[str], path: str | Path) -> list[str]:
    try:
        ids = as_ids(pool, written)
    except DataError as error:
        raise DataError(f"{path}: {error}") from None
    firsts: dict[str, str] = {}
    for id_, text in zip(ids, written, strict=True):
        if firsts.setdefault(id_, text) != text:
            raise DataError(f"{path}: {firsts[id_]!r} and {text!r} are one person; keep one row")
    return ids


def _overlaid(old: pa.ChunkedArray, new: pa.ChunkedArray) -> pa.ChunkedArray:
    """The new cells, and the old ones where those are empty. Two types meet as text."""
    if new.null_count == len(new):
        return old
    if pa.types.is_null(old.type) or (pa.types.is_integer(old.type) and new.type == pa.float64()):
        old = old.cast(new.type)
    if old.type != new.type:
        old, new = _as_text(old), _as_text(new)
    return pc.coalesce(new, old)


def _as_text(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_nested(cells.type):
        return pc.binary_join(cells.cast(pa.list_(pa.string())), "; ")
    return cells.cast(pa.string())


@spares_inputs
def with_skill_table(pool: Pool, path: str | Path) -> Pool:
    """Replace all skills by those of a skill table, in long or wide form."""
    table = read_skill_table(path)
    table = table.filter(table["skill"].is_valid().to_numpy())
    skills = commonest_spellings(table["skill"])
    pairs = skills.find(table["skill"].to_pylist()), _ids(table, "id", pool.experts)
    level = table["level"].fill_null(0).to_numpy() if "level" in table else np.ones(len(table))
    levels = _highest_levels(*pairs, level, shape=(len(skills), len(pool)))
    return replace(pool, skills=skills, levels=levels, inferred=None, rated="level" in table)


def with_recency_cost(pool: Pool) -> Pool:
    """The same pool, in which every objective takes ties to cost less for recent joint work."""
    if pool.network is None or pool.network.recency_cost is None:
        raise ConfigError("costs by recency need past teams or ties that have a year")
    return replace(pool, network=pool.network.with_cost(pool.network.recency_cost))


def _read_experts(
    path: str | Path, list_separator: str | None, needs_skills: bool, fte: bool = True
) -> pa.Table:
    capacity = replace(CAPACITY, aliases=ALIASES["capacity"]) if fte else CAPACITY
    skills = Column("skills", "list", required=needs_skills, nullable=True)
    table = read_expert_table(path, (*POOL_COLUMNS, capacity, skills), list_separator)
    names = table.arrow.column_names
    shown = "name" if "name" in names else next((n for n in names if n.lower() == "name"), None)
    rows = table.arrow.rename_columns(["name" if name == shown else name for name in names])
    if "skills" in table:
        return rows
    return rows.append_column("skills", pa.array([[]] * len(table), pa.list_(pa.string())))


def _with_newcomers(pool: Pool, ids: list[str]) -> Pool:
    def widened(matrix: csr_array) -> csr_array:
        parts = matrix.data, matrix.indices, matrix.indptr
        return csr_array(parts, (len(pool.skills), len(pool) + len(ids)))

    network, counts = pool.network, pool.team_counts
    if network is not None:
        network = replace(network, starts=np.pad(network.starts, (0, len(ids)), "edge"))
    rows = pa.table({"id": pa.array(ids, pa.string())})
    return replace(
        pool,
        experts=Vocabulary((*pool.experts.ids, *ids)),
        levels=widened(pool.levels),
        inferred=None if pool.inferred is None else widened(pool.inferred),
        attributes=pa.concat_tables([pool.attributes, rows], promote_options="permissive"),
        network=network,
        team_counts=None if counts is None else np.pad(counts, (0, len(ids))),
    )


def _highest_levels(
    skills: np.ndarray, experts: np.ndarray, levels: np.ndarray, *, shape: tuple[int, int]
) -> csr_array:
    """Skill x expert. A repeated pair keeps its highest level, and a level of 0 stays an entry."""
    order = np.argsort(-levels, kind="stable")
    keys = np.ravel_multi_index((skills[order], experts[order]), shape)
    firsts = order[np.unique(keys, return_index=True)[1]]
    return csr_array((levels[firsts], (skills[firsts], experts[firsts])), shape=shape, dtype=float)


def _ids(table: Table, column: str, experts: Vocabulary) -> np.ndarray:
    indexes = pc.index_in(table[column], pa.array(experts.ids, pa.string())).fill_null(-1)
    for row in np.flatnonzero(indexes.to_numpy() < 0)[:1].tolist():
        unknown = table[column][row].as_py()
        hint = did_you_mean(unknown, experts.ids)
        table.fail(row, f"{unknown!r} is not among the experts{hint}; add them or drop the row")
    return indexes.to_numpy().astype(np.int64)


def recency(years: np.ndarray, half_life: float) -> np.ndarray:
    """What each joint work still counts. An undated one counts as the oldest."""
    if not half_life > 0:
        raise ConfigError(f"the half-life is {half_life:g}; give a positive number of years")
    age = np.nanmax(years) - np.nan_to_num(years, nan=np.nanmin(years))
    return 2.0 ** (-age / half_life)
