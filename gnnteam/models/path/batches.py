"""Training requests for the path network: drawn and cut in large blocks, served in batches."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from gnnteam.data.incidence import row_indexes
from gnnteam.data.seat_weights import weighted_members
from gnnteam.data.teams import Teams
from gnnteam.data.text.weighting import only
from gnnteam.graph.csr import Csr
from gnnteam.models.evidence.texts import has_text
from gnnteam.models.model import PLACE_DROPOUT
from gnnteam.models.path.config import PathConfig
from gnnteam.models.path.cutting import cut_subgraphs
from gnnteam.models.path.subgraph import Subgraphs
from gnnteam.models.path.views import View, request_groups
from gnnteam.models.ranking import requests_at_once
from gnnteam.models.requests import Requests
from gnnteam.models.shapes import (
    has_context,
    shuffled_places,
    with_few_skills,
    with_one_column,
    with_parts,
)
from gnnteam.threads import map_on_cores

# Which of its skills, text and context a training request keeps, and how often.
PARTS = np.array(
    [[1, 1, 1], [1, 0, 0], [0, 1, 0], [1, 1, 0], [1, 0, 1], [0, 0, 1], [0, 1, 1]], bool
)
PART_SHARES = (0.55, 0.2, 0.1, 0.05, 0.025, 0.025, 0.05)
# Of requests that lack another part, so many also name just one of several context columns.
ONE_COLUMN_SHARE = 0.6
# People type a few skills where a recorded team has many, and mostly nothing else.
SHORT_LENGTHS = (0, 1, 1, 1, 1, 2, 2, 2, 3, 3, 5)
BARE_SHORT_SHARE = 0.6
COMBINED_SHARE = 0.15  # Of as many requests as are short.
COMBINED_SKILLS = 2  # At most, of each of the two teams.
MEMBERS_ALONE_SHARE, ONE_MEMBER_SHARE = 0.3, 0.8
BATCHES_HELD = 32
# A cut takes as many operations for one request as for thousands, so a GPU wants large blocks.
# Free memory has no say here, because every process and a resumed run must draw alike.
REQUESTS_PER_BLOCK = {"cpu": 128, "cuda": 2048}
# Among fewer teams an index is cheap, so each round gets new views, with other newcomers.
VIEWS_KEPT_FROM = 10_000


class PathBatch(NamedTuple):
    """All that a step reads. Every batch of a training has the same shapes.

    Attributes:
        seen: the teams that the requests could see.
        rows: ``[B]``, the teams that ask.
        targets: ``[B, C]``, the weight of each candidate's seat on the team, or 0.
        counted: ``[B, C]``, 1 for the candidates who count in the loss.
        outsiders: ``[B]``, the members who are no candidate.
        sizes: ``[B]``, the members to be found, and at least 1.
    """

    seen: Teams
    subgraphs: Subgraphs
    rows: Tensor
    targets: Tensor
    counted: Tensor
    outsiders: Tensor
    sizes: Tensor

    def split(self, size: int) -> list["PathBatch"]:
        """Batches of ``size`` requests, which share this one's memory."""
        seen, subgraphs, *tensors = self
        parts = (slice(start, start + size) for start in range(0, len(self.rows), size))
        return [
            PathBatch(seen, subgraphs.take(part), *(tensor[part] for tensor in tensors))
            for part in parts
        ]


@dataclass(frozen=True)
class Block:
    """Requests that get one view of the past, and their ``missing`` members."""

    view: View
    rows: np.ndarray
    requests: Requests
    missing: csr_array

    @classmethod
    def draw(
        cls,
        view: View,
        rows: np.ndarray,
        seats: csr_array,
        rng: np.random.Generator,
    ) -> Self:
        """``seats`` has a row for every team. A seat's value is its weight."""
        config, count = view.config, len(rows)
        requests = _reshaped(Requests.of_teams(view.teams.take(rows), view.teams), config, rng)
        if config.place:
            places = view.teams.places_among(view.seen)[rows]
            dropped = rng.random(count) < PLACE_DROPOUT
            requests = replace(requests, places=np.where(dropped, -1, places))
        partial = rng.random(count) < config.partial_share
        combined = ~partial & (rng.random(count) < COMBINED_SHARE * config.short_share)
        requests, seats = _combined(requests, seats[rows], combined, rng)
        requests = _with_members(requests, view.teams.members[rows], partial, rng)
        return cls(view, rows, requests, seats - seats * requests.chosen)

    def split(self, size: int) -> list["Block"]:
        parts = (slice(start, start + size) for start in range(0, len(self.rows), size))
        return [Block(self.view, self.rows[p], self.requests[p], self.missing[p]) for p in parts]

    def cut(self) -> PathBatch:
        """The subgraphs of all its requests, with their answers."""
        view, device = self.view, self.view.device
        most_skills = max(2 * COMBINED_SKILLS, int(np.diff(view.teams.skills.indptr).max()))
        skill_places = min(view.config.skills, most_skills)
        graph = cut_subgraphs(view.index, self.requests, view.config, skill_places)
        missing = Csr.from_scipy(self.missing, device)
        # Someone whose only teams are hidden does not count: no real request would know of them.
        counted = (graph.is_expert & view.is_known[graph.experts]).float()
        requests = torch.arange(len(missing), device=device)[:, None]
        targets = missing.lookup(requests, graph.experts) * counted
        outsiders = missing.row_sums(missing.values * view.is_known[missing.col]) - targets.sum(1)
        rows, sizes = torch.tensor(self.rows, device=device), missing.row_sums().clamp(min=1)
        return PathBatch(view.seen, graph, rows, targets, counted, outsiders, sizes)


def cut_batches(blocks: list[Block], size: int) -> list[PathBatch]:
    """A block is cut whole if memory allows. A CPU cuts one on each core."""
    indexes = [block.view.index for block in blocks]  # Built once, before the threads start.
    teams, device = blocks[0].view.teams, indexes[0].device
    fitting = size * max(1, requests_at_once(teams, device) // size)
    parts = [part for block in blocks for part in block.split(fitting)]
    each_part = map_on_cores if device.type == "cpu" else map
    return [batch for whole in each_part(Block.cut, parts) for batch in whole.split(size)]


def draw_blocks(
    teams: Teams,
    rows: np.ndarray,
    size: int,
    config: PathConfig,
    device: torch.device,
    rng: np.random.Generator,
) -> Iterator[list[Block]]:
    """Endless lists of blocks, each list with up to ``BATCHES_HELD`` batches of ``size``."""
    seats = weighted_members(teams)
    block_size = size * max(1, REQUESTS_PER_BLOCK[device.type] // size)
    views: dict[bytes, View] = {}  # The last round's, whose indexes may serve again.
    for groups in request_groups(teams.years, rows, config.recent_teams, rng):
        views = {
            key: views.get(key) or View(teams, visible, config, device, int(rng.integers(2**32)))
            for key, visible in ((visible.tobytes(), visible) for _, visible in groups)
        }
        # A few requests are repeated or wait for the next round, so that every batch is full.
        batches = [
            np.resize(group, (max(1, round(len(group) / size)), size)) for group, _ in groups
        ]
        view_numbers = np.arange(len(views)).repeat(list(map(len, batches)))
        batch_rows, order = np.concatenate(batches), rng.permutation(len(view_numbers))
        for held in np.array_split(order, -(-len(order) // BATCHES_HELD)):
            blocks = []
            for number, view in enumerate(views.values()):
                asking = batch_rows[held[view_numbers[held] == number]].ravel()
                for start in range(0, len(asking), block_size):
                    part = asking[start : start + block_size]
                    blocks.append(Block.draw(view, part, seats, rng))
            yield blocks
        if len(teams) < VIEWS_KEPT_FROM:
            views = {}


def _reshaped(requests: Requests, config: PathConfig, rng: np.random.Generator) -> Requests:
    """Requests as people make them: with only a few skills, or without some of their parts."""
    count = len(requests)
    short = rng.random(count) < config.short_share
    most = np.where(short, rng.choice(SHORT_LENGTHS, count), requests.skills.shape[1])
    skills, wants_text, context = PARTS[rng.choice(len(PARTS), count, p=PART_SHARES)].T
    bare = short & (rng.random(count) < BARE_SHORT_SHARE)
    text = wants_text & ~bare & has_text(requests.texts) & bool(config.text)
    # Other than by ``most``, skills go only where a text stays, or the context is to stand alone.
    stands_alone = ~skills & ~wants_text & ~bare & has_context(requests)
    skills = (skills | ~text) & ~stands_alone
    few = with_few_skills(with_parts(requests, skills, text, context & ~bare), most, rng)
    return with_one_column(few, ONE_COLUMN_SHARE * (short | ~skills | ~wants_text), rng)


def _combined(
    requests: Requests, seats: csr_array, combined: np.ndarray, rng: np.random.Generator
) -> tuple[Requests, csr_array]:
    """People also ask for skills that no past team had together, and want someone for each.

    Such a request has a few skills of two teams, and each member of either counts half.
    """
    count = len(requests)
    others = np.where(combined, rng.permutation(count), np.arange(count))
    most = np.where(
        combined, rng.integers(COMBINED_SKILLS, size=count) + 1, requests.skills.shape[1]
    )
    few = with_few_skills(with_parts(requests, True, ~combined, ~combined), most, rng)
    return replace(few, skills=few.skills.maximum(few.skills[others])), (seats + seats[others]) / 2


def _with_members(
    requests: Requests, members: csr_array, partial: np.ndarray, rng: np.random.Generator
) -> Requests:
    """The ``partial`` requests get some members chosen, and a few of them give nothing else."""
    count = len(requests)
    # Half lack one member, the others any number; a quarter or so have nobody chosen.
    shares = np.where(rng.random(count) < 0.5, 1, rng.random(count))
    sizes, owners = np.diff(members.indptr), row_indexes(members)
    places = shuffled_places(members, rng)
    is_chosen = (rng.random(members.nnz) < shares[owners]) & (places > 0) & partial[owners]
    rest = (rng.random(count) >= MEMBERS_ALONE_SHARE) | (sizes < 2) | ~partial
    # Whoever says nothing else mostly names one colleague.
    just_one = (~rest & (rng.random(count) < ONE_MEMBER_SHARE))[owners]
    is_chosen = np.where(just_one, places == 1, is_chosen | (~rest[owners] & (places == 1)))
    return replace(with_parts(requests, rest, rest, rest), chosen=only(members, is_chosen))
