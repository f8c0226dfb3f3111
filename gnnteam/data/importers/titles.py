"""Skills for a record that has a title but no keywords."""

import re
from collections.abc import Set
from functools import cache

from gnnteam.data.vocabulary import FoldedVocabulary

_WORD = re.compile(r"[^\W_]+(?:[-'.][^\W_]+)*[+#]*")
_LONGEST_PHRASE = 4
_TITLE_FILLER = "approach based case new novel study survey toward towards use using via vs"
_TOPICS_AMONG_STOP_WORDS = "bill fire interest system"


def title_skills(title: str, keywords: Set[str] = frozenset()) -> list[str]:
    """The title's meaningful words, and its phrases that are other records' ``keywords``."""
    words = [word.removesuffix("'s") for word in _WORD.findall(FoldedVocabulary.key(title))]
    phrases = [
        " ".join(words[start : start + length])
        for length in range(2, _LONGEST_PHRASE + 1)
        for start in range(len(words) - length + 1)
    ]
    meaningful = [
        word for word in words if len(word) > 1 and not word.isdigit() and word not in _stop_words()
    ]
    return [phrase for phrase in phrases if phrase in keywords] + meaningful


@cache
def _stop_words() -> frozenset[str]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return ENGLISH_STOP_WORDS.union(_TITLE_FILLER.split()) - set(_TOPICS_AMONG_STOP_WORDS.split())
