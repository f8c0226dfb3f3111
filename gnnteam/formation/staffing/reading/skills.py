"""A project's skills as people type them: ``React; COBOL=4`` or ``SQL (advanced), Figma``."""

import difflib
import re
from collections.abc import Iterator

from gnnteam.data.tables.headers import misspelling_of
from gnnteam.data.tables.levels import LEVEL_NAMES
from gnnteam.data.vocabulary import FoldedVocabulary
from gnnteam.errors import DataError

NEW = " (new)"
# More suggest that the table was meant for another run.
MOST_UNKNOWN = 20
_LEVEL = rf"(?:level ?|l)?(?P<level>\d{{1,9}}(?:[.,]\d+)?|{'|'.join(LEVEL_NAMES)})\+?"
_COMMA = re.compile(r",(?![^()]*\))(?!(?<=\d,)\d+\+?(?:$|,))")  # Not in brackets, or in 3,5.
_AND = re.compile(r" ?/ ?| (?:and|[&+]) ")
_WITH_LEVEL = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?P<skill>.+?) ?(?:>=|[=:\N{{GREATER-THAN OR EQUAL TO}}]) ?{_LEVEL}",
        rf"(?P<skill>.+?) ?\({_LEVEL}\)",
        # A bare number may be a version, as in "Java 8".
        rf"(?P<skill>.+?) (?=level|\S+\+$){_LEVEL}",
    )
]


class SkillParser:
    """Reads the lists of skills of one table.

    Args:
        separator: what separates the skills, if not the usual marks.
    """

    def __init__(self, known: FoldedVocabulary, separator: str | None = None) -> None:
        self._known, self._separator = known, separator
        self._unknown: set[str] = set()

    def parse(self, text: str) -> dict[str, float | None]:
        """Each skill, in its known spelling if it has one, with the level asked for, if any.

        Raises:
            DataError: an unknown skill looks like a misspelt one, and is not marked ``(new)``.
        """
        known, skills = self._known, {}
        for item in _items(text, known, self._separator):
            name, level = _name_and_level(item, known)
            [row] = known.find([name])
            if row < 0 and not name.endswith(NEW) and name not in self._unknown:
                self._check_unknown(name)
            skills[known.ids[row] if row >= 0 else name.removesuffix(NEW)] = level
        return skills

    def _check_unknown(self, name: str) -> None:
        self._unknown.add(name)
        remedy = f"correct it, or write {name + NEW!r} to plan a hire"
        if len(self._unknown) > MOST_UNKNOWN:
            raise DataError(f"nobody has the skill {name!r}, nor {MOST_UNKNOWN} above it; {remedy}")
        spellings = {skill.casefold(): skill for skill in self._known.ids}
        close = difflib.get_close_matches(name.casefold(), spellings, cutoff=0.7)
        if meant := misspelling_of(name, [spellings[each] for each in close]):
            raise DataError(f"nobody has the skill {name!r} (did you mean {meant!r}?); {remedy}")


def parse_known_skills(text: str, known: FoldedVocabulary) -> dict[str, float | None]:
    """As ``SkillParser.parse``, but an unknown skill is kept for the caller to refuse."""
    return dict(_name_and_level(item, known) for item in _items(text, known, None))


def spell_skill(name: str, level: float | None, known: FoldedVocabulary) -> str:
    """The text that ``SkillParser`` reads as this skill and level."""
    marked = name if known.find([name])[0] >= 0 else name + NEW
    return marked if level is None else f"{marked}={level:g}"


def _items(text: str, known: FoldedVocabulary, separator: str | None) -> Iterator[str]:
    """Without a ``separator``, a comma separates too, unless it is in a known skill's name.

    So do a slash and an "and", between known skills.
    """

    def is_known(item: str) -> bool:
        return bool(known.find([_name_and_level(item, known)[0]])[0] >= 0)

    for part in text.split(separator) if separator else re.split(r"[;\n|]", text):
        part = " ".join(part.split())
        pieces = [part] if separator or is_known(part) else _COMMA.split(part)
        for piece in filter(None, map(str.strip, pieces)):
            joined = _AND.split(piece)
            is_several = not (separator or is_known(piece)) and all(map(is_known, joined))
            yield from joined if is_several else [piece]


def _name_and_level(item: str, known: FoldedVocabulary) -> tuple[str, float | None]:
    if known.find([item])[0] < 0:
        for spelling in _WITH_LEVEL:
            if match := spelling.fullmatch(item):
                level = match["level"].lower().replace(",", ".")
                return match["skill"], float(LEVEL_NAMES.get(level, level))
    return item, None
