"""Build data/names/gazetteer.tsv: each name's features from Xuxen, ISO 3166 and corpus statistics.

Usage: python tools/build_names.py SENTENCES    (requires Debian's hunspell-eu and iso-codes)
"""

import gettext
import json
import sys
from collections import Counter, defaultdict
from pathlib import Path

from build_lemmas import read_hunspell

from hondarki.annotation.tagging.analyses import summarize_inflection
from hondarki_common.files import get_bundled_path, read_lines, write_text
from hondarki_lexicon.analyzer import Analyzer
from hondarki_lexicon.text.tokenizer import tokenize_text

CASES_BY_ROLE = {"local": ("Ine", "Loc", "Abl", "All"), "agent": ("Erg", "Dat", "Com", "Gen")}


def main(sentences_path: str) -> None:
    features_by_name: dict[str, set[str]] = defaultdict(set)
    # The hunspell dictionary allows the animate cases only on person names.
    for entry, _, suffixes, _ in read_hunspell(Path("/usr/share/hunspell")):
        if entry[0].isupper() and "" in suffixes:
            if "gandik" in suffixes:
                features_by_name[entry.lower()].add("person")
            if suffixes & {"ko", "go", "n"} and (suffixes & {"ko", "go"} or "gandik" not in suffixes):
                features_by_name[entry.lower()].add("place")
    translate_to_basque = gettext.translation("iso_3166-1", "/usr/share/locale", languages=["eu"]).gettext
    for country in json.loads(Path("/usr/share/iso-codes/json/iso_3166-1.json").read_bytes())["3166-1"]:
        name = translate_to_basque(country.get("common_name", country["name"])).partition(",")[0]
        if " " not in name:
            features_by_name[name.lower()].add("country")

    capitalized_counts: Counter[str] = Counter()
    lowercase_counts: Counter[str] = Counter()
    role_counts: dict[str, Counter[str]] = defaultdict(Counter)
    context_counts: Counter[tuple[str, bool, bool]] = Counter()
    for _, line in read_lines(sentences_path):
        forms = [token.text for token in tokenize_text(line)]
        for index, form in enumerate(forms[1:], 1):
            is_next_capitalized = "".join(forms[index + 1 : index + 2])[:1].isupper()
            context_counts[
                form,
                is_next_capitalized and form[0].isupper(),
                form[0].isupper() and forms[index - 1][0].isupper() and index > 1,
            ] += 1
    analyze_word = Analyzer().analyze_word
    for (form, is_next_capitalized, is_previous_capitalized), count in context_counts.items():
        if not form.isalpha() or not (
            analyses := analyze_word(form, use_variants=False, use_guesses=form[0].isupper())
        ):
            continue
        lemma, case = analyses[0].lemma.lower(), summarize_inflection(analyses[0].features)
        (capitalized_counts if form[0].isupper() else lowercase_counts)[lemma] += count
        if form[0].isupper():
            role = next((role for role, cases in CASES_BY_ROLE.items() if case in cases), "")
            role_counts[lemma].update(
                {role or "first" * is_next_capitalized: count, "last" * is_previous_capitalized: count}
            )
    for lemma, count in capitalized_counts.items():
        capitalized_fraction = count / (count + lowercase_counts[lemma])
        if capitalized_fraction > 0.1:
            features_by_name[lemma].add("capital" if capitalized_fraction > 0.7 else "mixed")
            features_by_name[lemma] |= {
                role for role, role_count in role_counts[lemma].items() if role and role_count > 0.35 * count
            }
    rows = [
        f"{name}\t{' '.join(sorted(features))}\n"
        for name, features in sorted(features_by_name.items())
        if features
    ]
    write_text(get_bundled_path("names", "gazetteer.tsv"), "".join(rows))


if __name__ == "__main__":
    main(*sys.argv[1:])
