"""Lists of roles as people type them: ``Lead=1; Developer=2`` or ``1 lead, 2 developers``."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from gnnteam.data.vocabulary import FoldedVocabulary
from gnnteam.errors import DataError, did_you_mean
from gnnteam.formation.pool import Pool
from gnnteam.formation.staffing.problem import MOST_SEATS, Seat

_ROLES_LISTED = 12
_TIMES = "[x*\N{MULTIPLICATION SIGN}]"
_COUNT = r"(?P<count>-?\d{1,9}(?:[.,]\d+)?)"
_SPELLINGS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?P<role>.+?) ?[=:] ?{_COUNT}",
        rf"(?P<role>.+?) ?\({_TIMES}?{_COUNT}\)",
        rf"{_COUNT} ?{_TIMES} (?P<role>.+)",
        rf"(?P<role>.+?) {_TIMES} ?{_COUNT}",
        rf"{_COUNT} (?P<role>.+)",
        rf"(?P<role>.+?) {_COUNT}",
    )
]
_ALLOCATION = re.compile(r"(?: ?@ ?| at | ?\(| )(?P<percent>\d{1,9}(?:[.,]\d+)?) ?%\)?$")
_PLURALS = (("s", ""), ("es", ""), ("ies", "y"), ("men", "man"), ("people", "person"))

Roles = str | Sequence[str] | Mapping[str, int]


def parse_roles(roles: Roles, known: FoldedVocabulary) -> dict[str, int]:
    """The number of seats for each role, in the order given and spelt as in ``known``.

    Raises:
        DataError: a role is unknown, or a count is not a whole number.
    """
    seats = parse_seats(roles, known)
    if any(seat.allocation for seat in seats):
        raise DataError("a single team has one allocation for all roles; give it beside them")
    return dict(Counter(str(seat.role) for seat in seats))


def parse_seats(roles: Roles, known: FoldedVocabulary) -> tuple[Seat, ...]:
    """As ``parse_roles``, seat by seat. ``Lead=1 at 20%`` gives a role its own allocation."""
    if isinstance(roles, Mapping):
        roles = [f"{role}={count}" for role, count in roles.items()]
    seats: list[Seat] = []
    for item in _items(roles if isinstance(roles, str) else ";".join(roles), known):
        role, count = _role_and_count(_ALLOCATION.sub("", item), known)
        if len(seats) + count > MOST_SEATS:
            raise DataError(f"the roles add up to over {MOST_SEATS:,} seats; ask for fewer")
        seats += [Seat(role, _allocation(item))] * count
    return tuple(seats)


def spell_roles(seats: Iterable[Seat]) -> str:
    """The text that ``parse_seats`` reads as those of these seats that have a role."""
    return "; ".join(
        f"{seat.role}={count}" + (f" at {100 * seat.allocation:.6g}%" if seat.allocation else "")
        for seat, count in Counter(seats).items()
        if seat.role
    )


def role_names(pool: Pool) -> FoldedVocabulary:
    """The roles that a pool's experts can fill, if any."""
    return pool.roles.names if pool.roles else FoldedVocabulary(())


def find_role(name: str, known: FoldedVocabulary) -> str | None:
    """The known role that ``name`` means, whatever its letter case, also in the plural."""
    key = FoldedVocabulary.key(name)
    singulars = [key.removesuffix(end) + stem for end, stem in _PLURALS if key.endswith(end)]
    found = known.find([key, *singulars, f"{key}s"])
    return known.ids[found[found >= 0][0]] if (found >= 0).any() else None


def _items(text: str, known: FoldedVocabulary) -> Iterator[str]:
    """A comma or an "and" separates roles too, unless it is part of a role's name."""
    if text.lstrip().startswith(("{", "[")):  # As JSON or Python writes a dict or a list.
        text = re.sub(r"""[{}\[\]"']""", "", text)
    for part in re.split(r"[;\n|]", text):
        part = " ".join(part.split())
        readings = _readings(_ALLOCATION.sub("", part))
        is_one_role = any(find_role(name, known) for name, _ in readings)
        pieces = [part] if is_one_role else re.split(r",(?!\d+(?:$|,| ?%))|\s(?:and|[+&])\s", part)
        yield from filter(None, map(str.strip, pieces))


def _allocation(item: str) -> float | None:
    if not (match := _ALLOCATION.search(item)):
        return None
    if not 0 < (percent := float(match["percent"].replace(",", "."))) <= 100:
        raise DataError(f"{item!r} has an allocation out of range; give one up to 100%")
    return percent / 100


def _readings(item: str) -> Iterator[tuple[str, str]]:
    """The whole item comes first, since ``Engineer 2`` may be the name of a grade."""
    yield item, "1"
    for spelling in _SPELLINGS:
        if match := spelling.fullmatch(item):
            yield match["role"], match["count"]


def _role_and_count(item: str, known: FoldedVocabulary) -> tuple[str, int]:
    readings = list(_readings(item))
    for name, count in readings:
        if role := find_role(name, known):
            seats = float(count.replace(",", "."))
            if seats < 0 or not seats.is_integer():
                raise DataError(
                    f"{item!r} is not a whole number of seats; write it like {role}=1 or, for "
                    f"part-time work, {role}=1 at 50%"
                )
            return role, int(seats)
    if not len(known):
        raise DataError(
            f"nobody has the role {item!r}, or any other; give the experts a column 'role', or "
            "ask for a size in place of roles"
        )
    name = readings[1][0] if len(readings) > 1 else item
    listed = "; ".join([*known.ids[:_ROLES_LISTED], *["..."] * (len(known) > _ROLES_LISTED)])
    raise DataError(
        f"nobody has the role {name!r}{did_you_mean(name, known.ids)}; write roles like "
        f"{known.ids[0]}=2, from among: {listed}"
    )
