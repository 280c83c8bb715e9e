"""The names that a word list may use for each word class: English, UD, Basque and Spanish."""

from hondarki_common.column_names import normalize_column_name
from hondarki_common.errors import create_unknown_name_error
from hondarki_common.files import StrPath
from hondarki_lexicon.morphology.stems import LOAN_SUBCLASS, WORD_CLASSES

_ALIASES_BY_WORD_CLASS = {
    "noun": "n ize iz izena izen izen_arrunta substantiboa sustantivo sust nombre nombre_comun",
    "adjective": "adj izenondoa izenondo izond izenlaguna adjektiboa adjektibo adjetivo",
    "verb": "v adi ad aditza aditz participle partizipioa verbo participio",
    f"verb/{LOAN_SUBCLASS}": "loan borrowed mailegua mailegu prestamo",
    "name": "propn proper izen_berezia izen_berezi izen_propioa leku_izena pertsona_izena nombre_propio",
    "adverb": "adv adb adberbioa adberbio aditzondoa aditzondo adizlaguna adverbio",
    "finite": "aux laguntzailea aditz_laguntzailea adizkia auxiliar verbo_auxiliar",
    "determiner": "det determinatzailea determinatzaile determinantea determinante",
    "number": "num zenbakia zenbatzailea numeral numero",
    "pronoun": "pron izenordaina izenordain izenordea pronombre",
    "conjunction": "conj juntagailua lokailua konjuntzioa conjuncion",
    "particle": "part partikula particula",
    "interjection": "intj interjekzioa interjekzio interjeccion",
    "whole": "other bestelakoa otro",
}
WORD_CLASS_BY_NAME = {normalize_column_name(name): name for name in WORD_CLASSES} | {
    alias: word_class for word_class, aliases in _ALIASES_BY_WORD_CLASS.items() for alias in aliases.split()
}
"""The keys are normalized like column names."""


def parse_word_class(class_name: str, path: StrPath, line_number: int) -> str:
    if not class_name:
        return ""
    if word_class := WORD_CLASS_BY_NAME.get(normalize_column_name(class_name).removesuffix(".")):
        return word_class
    raise create_unknown_name_error("class", class_name, WORD_CLASSES, path, line_number)
