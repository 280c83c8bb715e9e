"""Lemma selection given the POS tag, with candidates from the analyzer, the treebank and suffix edits."""

import math
from collections.abc import Mapping
from itertools import repeat

from hondarki.annotation.tagging.analyses import UPOS_BY_CATEGORY
from hondarki.annotation.tagging.lexeme import Lexeme, compute_log_bucket, compute_word_shape
from hondarki.annotation.tagging.lookups import MAX_SUFFIX_CHARACTERS

_MIN_UNAMBIGUOUS_LEMMA_COUNT = 3


def get_unambiguous_lemma(lexeme: Lexeme, upos: str) -> str | None:
    """Return the only treebank lemma of a frequent word, the form if it has no analyses, or None."""
    lemma_counts = lexeme.lookups.lemmas.get(f"{lexeme.lowercase_form} {upos}", {})
    if len(lemma_counts) == 1 and sum(lemma_counts.values()) >= _MIN_UNAMBIGUOUS_LEMMA_COUNT:
        return next(iter(lemma_counts))
    return None if lexeme.analyses.candidates else lexeme.form


def select_lemma(lexeme: Lexeme, upos: str, weights: Mapping[str, float]) -> str:
    if lemma := get_unambiguous_lemma(lexeme, upos):
        return lemma
    features_by_lemma = generate_lemma_candidates(lexeme, upos)
    return max(
        features_by_lemma, key=lambda lemma: sum(map(weights.get, features_by_lemma[lemma], repeat(0.0)))
    )


def generate_lemma_candidates(lexeme: Lexeme, upos: str) -> dict[str, list[str]]:
    """Map each candidate lemma to its features, which are complete only if there are several candidates."""
    features_by_lemma: dict[str, list[str]] = {}
    lookups = lexeme.lookups
    lowercase_form = lexeme.lowercase_form
    is_name = upos == "PROPN"
    truecased_form = (
        lexeme.form.title()
        if is_name and lexeme.form.islower()
        else lexeme.form
        if is_name
        else lowercase_form
    )

    lemma_counts = lookups.lemmas.get(f"{lowercase_form} {upos}", {})
    for lemma, count in lemma_counts.items():
        features_by_lemma[lemma] = [
            "seen",
            f"seen {4 * count // sum(lemma_counts.values())} {compute_log_bucket(count)}",
        ]
    seen_lemmas: set[tuple[str, str]] = set()
    for analysis in lexeme.analyses.candidates:
        if (analysis.lemma, analysis.category) in seen_lemmas:
            continue
        analysis_type = f"{analysis.tier[0]} {analysis.category} {upos}"
        has_matching_upos = UPOS_BY_CATEGORY.get(analysis.category) == upos
        log_weight_ratio = round(
            math.log10(max(analysis.weight, 1e-30) / max(lexeme.analyses.candidates[0].weight, 1e-30)) * 2
        )
        features_by_lemma.setdefault(analysis.lemma, []).extend(
            [
                f"read {analysis_type}",
                f"rank {min(len(seen_lemmas), 3)} {analysis.tier[0]} {has_matching_upos}",
                f"share {max(log_weight_ratio, -8)} {analysis.tier[0]} {is_name}",
                f"ending {analysis.ending} {analysis_type}",
            ]
        )
        seen_lemmas.add((analysis.lemma, analysis.category))
        mapped_lemma_counts = (
            lookups.renamed.get(f"{analysis.lemma} {upos}", {}) if len(seen_lemmas) < 3 else {}
        )
        for lemma, count in mapped_lemma_counts.items():
            if lemma == analysis.lemma or count > 1 or lemma.lower()[:-1] in lowercase_form:
                frequency_bucket = 3 * count // sum(mapped_lemma_counts.values())
                feature = f"renamed {len(seen_lemmas)} {frequency_bucket} {min(count, 3)}"
                features_by_lemma.setdefault(lemma, []).append(feature)
    for suffix_length in range(min(MAX_SUFFIX_CHARACTERS, len(lowercase_form)), 0, -1):
        if edit_counts := lookups.edits.get(f"{lowercase_form[-suffix_length:]} {upos}"):
            for edit, count in edit_counts.items():
                strip_length, _, added_suffix = edit.partition(" ")
                if stem := truecased_form[: len(truecased_form) - int(strip_length)]:
                    feature = (
                        f"edit {4 * count // sum(edit_counts.values())} {min(suffix_length, 4)} {is_name}"
                    )
                    features_by_lemma.setdefault(stem + added_suffix, []).append(feature)
            break
    for prefix_length in (
        range(max(2, len(lowercase_form) - 8), len(lowercase_form))
        if not lexeme.analyses.in_vocabulary or is_name
        else ()
    ):
        if upos in lookups.lemma_tags.get(lowercase_form[:prefix_length], ()):
            features_by_lemma.setdefault(truecased_form[:prefix_length], []).append("prefix")
    features_by_lemma.setdefault(truecased_form, []).append(f"itself {upos} {lexeme.inflection}")

    for lemma, features in features_by_lemma.items() if len(features_by_lemma) > 1 else ():
        lowercase_lemma = lemma.lower()
        tag_counts = lookups.lemma_tags.get(lowercase_lemma, {})
        ending = lowercase_form[len(lowercase_lemma) :] if lowercase_form.startswith(lowercase_lemma) else "~"
        features += [
            f"known {compute_log_bucket(tag_counts.get(upos, 0))} {bool(tag_counts)} {is_name}",
            f"lemma {lemma} {upos}",
            f"rest {ending} {upos}",
            f"joint {lowercase_lemma[-1]} {ending} {is_name}",
            f"end {lowercase_lemma[-3:]} {upos}",
            f"shape {compute_word_shape(lemma)} {lexeme.shape} {upos}",
        ]
    return features_by_lemma
