"""Noun + verb multiword units: the table format, and labeling of safe units in a sentence."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hondarki.annotation.types import Word
from hondarki_common.errors import HondarkiError, create_unknown_name_error
from hondarki_common.files import StrPath
from hondarki_common.tables import read_table

_TRUE_VALUES, _FALSE_VALUES = ("yes", "true", "1", "bai", ""), ("no", "false", "0", "ez")


class MultiwordUnit(NamedTuple):
    form: str
    """The noun's most frequent form in the pair."""
    noun: str
    case: str
    verb: str
    frequency: int
    t: float
    z: float
    mi: float
    mi3: float
    llr: float
    chi2: float
    fisher: float
    """Negative log10 of the one-sided p-value of Fisher's exact test."""
    number: float
    """KL divergence, in bits, of the noun's number distribution in the pair from that with any verb."""
    modifiers: float
    """Negative log2 ratio of the noun's modification rate to that of pairs with the same case."""
    order: float
    """The same log ratio for verb-first word order."""
    rigidity: float
    combined: float
    """The mean of the ranks by `t` and by `rigidity`, scaled to [0, 1]."""
    safe: bool
    """Whether frequency, association and fixedness are high enough to label every occurrence."""


MEASURE_NAMES = MultiwordUnit._fields[4:-1]
SafeUnits = Mapping[str, frozenset[str]]
"""Maps each noun form to its verb lemmas."""


def read_safe_units(path: StrPath) -> dict[str, frozenset[str]]:
    verbs_by_form: dict[str, frozenset[str]] = {}
    for line_number, row in read_table(path, ["form", "verb"], ["safe"]):
        if (safe_value := row.get("safe", "").lower()) in _TRUE_VALUES:
            for column in ("form", "verb"):
                if len(row[column].split()) != 1:
                    raise HondarkiError(
                        f"the {column} is '{row[column][:60]}'. Give one word.", path, line_number
                    )
            form = row["form"].lower()
            verbs_by_form[form] = verbs_by_form.get(form, frozenset()) | {row["verb"].lower()}
        elif safe_value not in _FALSE_VALUES:
            raise create_unknown_name_error("value of safe", safe_value, ["yes", "no"], path, line_number)
    return verbs_by_form


def label_units(words: Sequence[Word], forms: Sequence[str], safe_units: SafeUnits) -> None:
    """Set `Word.unit` on each occurrence of `safe_units`. `forms` are standard and lowercase.

    In verb-first order, the noun must end its phrase.
    """
    for index, form in enumerate(forms):
        if form not in safe_units or words[index].upos in ("VERB", "AUX", "PROPN"):
            continue
        is_phrase_end = index + 1 == len(words) or words[index + 1].upos not in (
            "NOUN",
            "ADJ",
            "DET",
            "NUM",
            "VERB",
        )
        for verb_index in (index + 1, index - 1) if is_phrase_end else (index + 1,):
            if (
                0 <= verb_index < len(words)
                and words[verb_index].upos == "VERB"
                and words[verb_index].lemma in safe_units[form]
            ):
                first_word, second_word = words[min(index, verb_index)], words[max(index, verb_index)]
                if not first_word.unit:
                    unit_name = f"{form}_{words[verb_index].lemma}"
                    first_word.unit, second_word.unit = f"B-{unit_name}", f"I-{unit_name}"
                    break
