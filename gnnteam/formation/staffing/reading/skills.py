"""A project's skills as people type them: ``React; COBOL=4`` or ``SQL (advanced), Figma``."""

import re
from collections.abc import Iterator

from gnnteam.data.tables.headers import misspelling_of
from gnnteam.data.tables.levels import LEVEL_NAMES
from gnnteam.data.vocabulary import FoldedVocabulary
from gnnteam.errors import DataError

NEW = " (new)"
_LEVEL = rf"(?:level ?|l)?(?P<level>\d{{1,9}}(?:\.\d+)?|{'|'.join(LEVEL_NAMES)})\+?"
_WITH_LEVEL = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?P<skill>.+?) ?(?:>=|[=:\N{{GREATER-THAN OR EQUAL TO}}]) ?{_LEVEL}",
        rf"(?P<skill>.+?) ?\({_LEVEL}\)",
        # A bare number may be a version, as in "Java 8".
        rf"(?P<skill>.+?) (?=level|\S+\+$){_LEVEL}",
    )
]


def parse_skills(
    text: str, known: FoldedVocabulary, separator: str | None = None
) -> dict[str, float | None]:
    """Each skill, spelt as in ``known`` if it is there, with the level asked for, if any.

    Raises:
        DataError: an unknown skill looks like a misspelt one, and is not marked ``(new)``.
    """
    skills: dict[str, float | None] = {}
    for item in _items(text, known, separator):
        name, level = _name_and_level(item, known)
        [row] = known.find([name])
        if row < 0 and not name.endswith(NEW) and (meant := misspelling_of(name, known.ids)):
            raise DataError(
                f"nobody has the skill {name!r} (did you mean {meant!r}?); correct it, or write "
                f"{name + NEW!r} to plan a hire"
            )
        skills[known.ids[row] if row >= 0 else name.removesuffix(NEW)] = level
    return skills


def spell_skill(name: str, level: float | None, known: FoldedVocabulary) -> str:
    """The text that ``parse_skills`` reads as this skill and level."""
    marked = name if known.find([name])[0] >= 0 else name + NEW
    return marked if level is None else f"{marked}={level:g}"


def _items(text: str, known: FoldedVocabulary, separator: str | None) -> Iterator[str]:
    """Without a ``separator``, a comma separates too, unless it is in a known skill's name."""
    for part in text.split(separator) if separator else re.split(r"[;\n|]", text):
        part = " ".join(part.split())
        is_one = separator or known.find([_name_and_level(part, known)[0]])[0] >= 0
        pieces = [part] if is_one else re.split(r",(?![^()]*\))", part)
        yield from filter(None, map(str.strip, pieces))


def _name_and_level(item: str, known: FoldedVocabulary) -> tuple[str, float | None]:
    if known.find([item])[0] < 0:
        for spelling in _WITH_LEVEL:
            if match := spelling.fullmatch(item):
                level = match["level"].lower()
                return match["skill"], float(LEVEL_NAMES.get(level, level))
    return item, None
