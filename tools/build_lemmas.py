"""Rebuild data/morphology/lemmas.tsv and grammar_counts.tsv.

Usage: python tools/build_lemmas.py SENTENCES [HUNSPELL_DIRECTORY]

The lemmas come from hunspell-eu (eu.dic). Its flags are opaque numbers, so a lemma's class is inferred from
the suffixes that its flags allow. The counts are estimated from SENTENCES by expectation-maximization.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from hondarki_common.files import get_bundled_path, read_text, write_text
from hondarki_common.yaml_loader import read_yaml
from hondarki_lexicon.morphology.analysis import UNSEEN_FREQUENCY, Morphology, get_count_key
from hondarki_lexicon.morphology.finite_verbs import get_verb_paradigms
from hondarki_lexicon.morphology.segmentation import is_analyzable_word
from hondarki_lexicon.text.tokenizer import tokenize_text, tokenize_words

FINITE_FLAG, VERB_FLAG, PARTICIPLE_FLAG = "1000", "1002", "365"
DERIVATIONAL_SUFFIXES = (
    "tzaile",
    "taile",
    "le",
    "garri",
    "men",
    "pen",
    "dura",
    "mendu",
    "tasun",
    "dun",
    "tsu",
    "tza",
)
EM_ITERATION_COUNT = 4

LemmaCounts = dict[tuple[str, str], float]


def read_hunspell(directory: Path) -> Iterator[tuple[str, set[str], set[str], set[str]]]:
    """Yield each dictionary entry with its flags, its allowed suffixes and its participle suffixes."""
    suffixes_by_flag, participle_suffixes_by_flag = defaultdict(set), defaultdict(set)
    for line in (directory / "eu.aff").read_text("utf-8").splitlines():
        if len(fields := line.split()) == 5 and fields[0] == "SFX":
            suffix, _, continuation_flags = fields[3].partition("/")
            suffixes_by_flag[fields[1]].add(suffix.strip("0"))
            if PARTICIPLE_FLAG in continuation_flags.split(","):
                participle_suffixes_by_flag[fields[1]].add(suffix)
    for line in (directory / "eu.dic").read_text("utf-8").splitlines()[1:]:
        entry, _, flag_field = line.partition("/")
        flags = set(flag_field.split(",")) - {"", "1"}
        allowed_suffixes = (
            set().union(*(suffixes_by_flag[flag] for flag in flags)) if "1" in flag_field.split(",") else {""}
        )
        yield (
            entry,
            flags,
            allowed_suffixes,
            set().union(*(participle_suffixes_by_flag[flag] for flag in flags)),
        )


def classify_entry(entry: str, flags: set[str], suffixes: set[str], headwords: set[str]) -> str | None:
    """Return the word class of `entry`, or None if it is a bound stem."""
    if "" not in suffixes:
        return None
    subclass = "/soft-r" if entry.endswith("r") and "ek" in suffixes else ""
    if FINITE_FLAG in flags:
        return "finite"
    if entry[0].isupper():
        return "name/plural" if "ak" in suffixes else "name" + subclass
    if VERB_FLAG in flags and suffixes & {"da", "ta"} and suffixes & {"go", "ko"}:
        return "verb"
    if (
        VERB_FLAG in flags
        and len(flags) > 1
        and suffixes & {"tze", "te", "i", "araz"}
        and "ak" not in suffixes
    ):
        return None
    if entry[-1] in "ieou" and entry + "a" in headwords and "ak" in suffixes and "ren" not in suffixes:
        return None
    if suffixes & {"ak", "ren", "tzat"}:
        return ("adjective" if {"ki", "xe"} <= suffixes else "noun") + subclass
    return "adverb"


def is_loanword(participle: str, nominals: set[str]) -> bool:
    """Return whether `participle` ends in -atu or -itu with no base in `nominals` (etxe-ra-tu, handi-tu)."""
    root = participle[:-2]
    if participle.endswith("atu"):
        bases = (root[:-2], root[:-3], root[:-4]) if root.endswith("ra") else ()
        return len(root) > 2 and not any(
            len(base) > 2 and base in nominals for base in bases[: 3 if "rrera" in root else 2]
        )
    return participle.endswith("itu") and len(root) > 3 and root not in nominals and root[-2] not in "aeo"


def extract_lemmas(hunspell_directory: Path, word_counts: Counter[str]) -> LemmaCounts:
    entries = [entry for entry in read_hunspell(hunspell_directory) if is_analyzable_word(entry[0].lower())]
    headwords = {entry[0] for entry in entries}
    attested_prefixes = {word[:length] for word in word_counts for length in range(5, len(word) + 1)}
    candidates = set()
    for entry, flags, suffixes, participle_suffixes in entries:
        candidates |= {(entry + suffix, "verb") for suffix in participle_suffixes}
        if word_class := classify_entry(entry, flags, suffixes, headwords):
            candidates.add((entry, word_class))
            if entry + "r" in headwords and word_class.endswith("/soft-r") and len(entry) > 3:
                candidates.add((entry, word_class.removesuffix("/soft-r")))
        # hunspell overgenerates derivations, so add only those attested in the corpus.
        for suffix in suffixes & {*DERIVATIONAL_SUFFIXES, "araz", "raz"} if entry.islower() else ():
            if entry + suffix in attested_prefixes and entry + suffix not in headwords:
                word_class = "adjective" if suffix in ("garri", "dun", "tsu") else "noun"
                candidates.add(
                    (entry + suffix + "i", "verb") if "raz" in suffix else (entry + suffix, word_class)
                )
    nominals = {lemma for lemma, word_class in candidates if word_class[:3] in ("nou", "adj", "adv")}
    function_words = read_yaml(get_bundled_path("morphology", "grammar_words.yaml"))["lemmas"]
    excluded_lemmas = {
        (lemma, category) for category, lemmas in function_words.items() for lemma in lemmas.split()
    }
    excluded_lemmas |= {(lemma, "adverb") for lemma, _ in excluded_lemmas}
    excluded_lemmas |= {
        (surface_form, "finite")
        for verb_form in get_verb_paradigms().standard_forms
        for surface_form in (verb_form.form, verb_form.linking_form, verb_form.linking_form + "n")
    }
    return {
        (lemma, "verb/loan" if word_class == "verb" and is_loanword(lemma, nominals) else word_class): 0.0
        for lemma, word_class in candidates - excluded_lemmas
        if len(lemma) > 1
    }


def write_lemmas(lemma_counts: LemmaCounts) -> None:
    entries_by_key = defaultdict(list)
    for (lemma, word_class), count in sorted(lemma_counts.items()):
        spelling = "" if lemma.islower() else f" {lemma}"
        entries_by_key[lemma.lower()].append(f"{word_class} {round(count, 1):g}{spelling}")
    lines = ["\t".join([key, *entries]) + "\n" for key, entries in sorted(entries_by_key.items())]
    write_text(get_bundled_path("morphology", "lemmas.tsv"), "".join(lines))


def run_em_iteration(
    lemmas: LemmaCounts,
    word_counts: Counter[str],
    name_probabilities: dict[str, float],
    is_first_iteration: bool,
) -> None:
    morphology = Morphology(use_grammar_counts=not is_first_iteration)
    lemma_counts = dict.fromkeys(lemmas, 0.0)
    grammar_counts, ending_counts, table_totals = Counter(), Counter(), Counter()
    for word, word_count in word_counts.items():
        analyses = morphology.analyze_word(word)
        name_probability = name_probabilities.get(word, 0.001)
        weights = []
        for stem, ending, weight in analyses:
            # hunspell lists many inflected forms as adverbs or verbs. Prefer a lemma + ending analysis.
            is_listed_form = (
                not ending
                and stem.word_class in ("adverb", "finite")
                and (stem.lemma, stem.word_class) in lemmas
            )
            initial_scale = (
                1 / (stem.frequency if stem.frequency > 2 * UNSEEN_FREQUENCY else 1) ** 0.5
                if is_first_iteration
                else 1
            )
            weights.append(
                weight
                * initial_scale
                * (
                    name_probability
                    if stem.category == "name"
                    else (1 - name_probability) * (0.2 if is_listed_form else 1)
                )
            )
        for analysis, weight in zip(analyses, weights, strict=True):
            stem, expected_count = analysis.stem, word_count * weight / sum(weights)
            if (stem.lemma, stem.word_class) in lemma_counts:
                lemma_counts[stem.lemma, stem.word_class] += expected_count
            elif "Prefix" not in stem.features:
                grammar_counts[get_count_key(stem)] += expected_count
            morpheme_sequences = {ending.morphemes for ending in analysis.endings}
            for morphemes in morpheme_sequences:
                ending_counts[stem.table_name, morphemes] += expected_count / len(morpheme_sequences)
            table_totals[
                "verb" if stem.table_name.startswith(("root", "participle")) else stem.table_name
            ] += expected_count
    lines = [f"{key}\t{count:.0f}\n" for key, count in sorted(grammar_counts.items()) if count >= 0.5]
    for (table_name, morphemes), count in sorted(ending_counts.items()):
        if count >= 0.5 and table_name != "whole":
            table_total = table_totals[
                "verb" if table_name.startswith(("root", "participle")) else table_name
            ]
            lines.append(f"{table_name}+{morphemes}\t{count / table_total:.2g}\n")
    write_text(get_bundled_path("morphology", "grammar_counts.tsv"), "".join(lines))
    write_lemmas(lemma_counts)


def estimate_name_probabilities(text: str) -> dict[str, float]:
    """Estimate P(proper name | word) as the word's capitalization rate in non-initial position."""
    non_initial_counts = Counter(
        token.text for line in text.splitlines() for token in tokenize_text(line)[1:]
    )
    return {
        word.lower(): (count + 0.001) / (count + non_initial_counts[word.lower()] + 0.002)
        for word, count in non_initial_counts.items()
        if word.istitle()
    }


def main(sentences_path: str, hunspell_directory: str = "/usr/share/hunspell") -> None:
    text = read_text(sentences_path)
    word_counts = Counter(filter(is_analyzable_word, tokenize_words(text)))
    name_probabilities = estimate_name_probabilities(text)
    lemmas = extract_lemmas(Path(hunspell_directory), word_counts)
    write_lemmas(lemmas)
    for iteration in range(EM_ITERATION_COUNT):
        run_em_iteration(lemmas, word_counts, name_probabilities, is_first_iteration=not iteration)


if __name__ == "__main__":
    main(*sys.argv[1:])
