"""Detection of the speaker label that starts a turn, such as "A:", "Ane:" or "SPEAKER_00:"."""

from functools import lru_cache

import regex

_ROLE_PATTERN = (
    r"(?i:speaker|spk|interviewer|interviewee|informant|hablante|entrevistadora?|entrevistad[oa]|informante"
    r"|encuestadora?|pregunta|respuesta|galdera|erantzuna|(?:ama|aita|amama|aitita|amona|aitona)"
    r"|(?:hizlari|hiztun|elkarrizketatzaile|elkarrizketatu|berriemaile|galdetzaile|inkestagile|ikertzaile"
    r"|informatzaile|leku?ko|kazetari|gizon|emakume)a?)"
)
_LABEL_PATTERN = regex.compile(
    rf"""
    (?: (?P<certain>
          (?:[0-9]{{1,2}}\.[ ]?)?{_ROLE_PATTERN}[ _-]?(?:[0-9]{{1,3}}|\p{{Lu}})  # Speaker 1, hizlaria_2
        | (?=\p{{Lu}}|[0-9])(?:[0-9]{{1,2}}\.[ ]?)?{_ROLE_PATTERN}              # Galdera, 1. hizlaria
        | \*?\p{{Lu}}[\p{{Lu}}0-9_.-]{{0,29}}+(?:[ ]\p{{Lu}}[\p{{Lu}}0-9_.]{{0,29}}+){{0,2}}  # A, E1, *CHI
        | \p{{L}}{{1,20}}+[_-]?[0-9]{{1,3}}                                    # s1, Ane2
        )
      | (?P<name>\p{{Lu}}[\p{{L}}\p{{M}}.'’-]{{1,29}}+(?:[ ]\p{{Lu}}[\p{{L}}\p{{M}}.'’-]{{0,29}}+){{0,2}})
    )
    (?:[ ][0-9]{{1,2}}(?![0-9:]))?
    (?:[ ]?(?:\([^()\n]{{1,40}}\)|\[[^][\n]{{1,40}}\]))?                        # Ane (82 urte), Ane [00:12]
    (?:\*\*|</[a-z]{{1,6}}>)?[ ]?:(?![:/])(?!(?<=[0-9]:)[0-9])
    | (?P<certain>\p{{Lu}}[0-9]?\.-)                                            # E.-
    | (?P<certain>{_ROLE_PATTERN}[ _-]?[0-9]{{1,3}})(?=[ \t]*+(?:[0-9]{{1,2}}:[0-9]{{2}}|$))  # no colon
    """,
    regex.VERBOSE | regex.MULTILINE,
)
_MIN_COMMON_WORD_WEIGHT = 0.2
_FUNCTION_WORD_CATEGORIES = frozenset(
    ["conjunction", "particle", "adverb", "interjection", "finite", "pronoun", "determiner", "number"]
)


def match_speaker_label(text: str, offset: int) -> int | None:
    """Return the end offset of the speaker label at `offset`, or None if there is none."""
    if not (match := _LABEL_PATTERN.match(text, offset)):
        return None
    if match["name"]:
        is_before_lowercase = text[match.end() : match.end() + 4].lstrip()[:1].islower()
        if not _is_speaker_name(match["name"].split()[0].lower(), is_before_lowercase):
            return None
    return match.end()


@lru_cache(maxsize=4_096)
def _is_speaker_name(word: str, is_before_lowercase: bool) -> bool:
    """Distinguish a name (Ane: bai) from a spoken word before a colon (Adibidez: etxea)."""
    from hondarki_lexicon.morphology import get_standard_morphology

    analyses = get_standard_morphology().analyze_word(word)
    if not analyses or (not is_before_lowercase and analyses[0].weight < _MIN_COMMON_WORD_WEIGHT):
        return True
    if analyses[0].stem.category in _FUNCTION_WORD_CATEGORIES:
        return False
    if any(analysis.stem.category == "name" and not analysis.ending for analysis in analyses):
        return True
    # A sentence continues in lowercase after a colon, and a label has no case ending.
    return not is_before_lowercase and analyses[0].ending in ("", "a")
