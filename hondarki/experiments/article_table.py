"""The singular article by area: a literal copy of table 1 of Odriozola and others.

The synthetic test speech is spelled from this table, never by the dialect rules, which it is used to test.
"""

import re

#         -a+a  -e+a  -i+a   -o+a  -u+a  -C+a
_ARTICLE_ENDINGS_BY_AREA = {
    "A": ("ea", "ea", "ie", "oa", "ue", "Ca/Ce"),
    "B": ("ia", "ia", "ie", "oa", "ue", "Ca/Ce"),
    "C": ("ie", "ie", "iZe", "oa", "ue", "Ca/Ce"),
    "D": ("ia", "ia", "iZe", "oa", "ue", "Ca/Ce"),
    "E": ("ie", "ie", "iZe", "ue", "ue", "Ca/Ce"),
    "F": ("i", "i", "iZe", "u", "u", "Ca/Ce"),
    "G": ("ia", "ia", "iZa", "ua", "ua", "Ca"),
    "H": ("e", "e", "i", "o", "u", "Ca/Ce"),
}
AREAS = tuple(_ARTICLE_ENDINGS_BY_AREA)


def get_dialect_spelling(word: str, lemma: str, area: str) -> str:
    """Return the spelling in `area` of `word` (`lemma` + article), or `word` itself if `lemma` is empty."""
    if not lemma:
        return word
    if lemma[-1] in "aeiou":
        return lemma[:-1] + _ARTICLE_ENDINGS_BY_AREA[area]["aeiou".index(lemma[-1])].replace("Z", "dx")
    # Gaminde's condition: e where the preceding vowel is i or u.
    is_raised = _ARTICLE_ENDINGS_BY_AREA[area][-1] == "Ca/Ce" and re.search("[iu][^aeiou]+$", lemma)
    return word[:-1] + ("e" if is_raised else "a")
