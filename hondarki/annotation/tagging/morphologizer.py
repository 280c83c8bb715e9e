"""Prediction of each word's case or verb type in context, and its expansion to full features."""

from collections.abc import Iterator, Sequence

from hondarki.annotation.crf import FeatureColumn
from hondarki.annotation.tagging.analyses import UPOS_BY_CATEGORY
from hondarki.annotation.tagging.batches import Batch, join_columns
from hondarki.annotation.tagging.lexeme import Lexeme
from hondarki.annotation.tagging.lookups import CountTable, build_count_table
from hondarki.annotation.types import Word, format_features, get_feature_value
from hondarki_lexicon.analyzer import WordAnalysis

_LEXICAL_FEATURES = ("Animacy", "NumType", "PronType", "Negative", "Polarity", "Voice")
_AGREEMENT_FEATURES = ("Number[", "Person[", "Mood")


def get_inflection_label(feats: str) -> str:
    case = get_feature_value(feats, "Case")
    indefinite_feature = "Definite=Ind" * (case == "Abs" and "Definite=Ind" in feats)
    return "|".join(
        filter(
            None,
            [
                _format_feature(feats, "Aspect"),
                _format_feature(feats, "Case"),
                indefinite_feature,
                _format_feature(feats, "VerbForm"),
            ],
        )
    )


def _format_feature(feats: str, feature_name: str) -> str:
    return value and f"{feature_name}={value}" if (value := get_feature_value(feats, feature_name)) else ""


def build_inflection_columns(batch: Batch, tags: list[str]) -> dict[str, FeatureColumn]:
    lexemes, shift_values = batch.lexemes, batch.shift_values
    tags_with_inflection = join_columns(tags, (lexeme.inflection for lexeme in lexemes))
    lemmas = [lexeme.lemma for lexeme in lexemes]
    agreement_features = [
        agreement
        for sentence in batch.split_by_sentence(lexemes)
        for agreement in _extract_agreement_features(sentence)
    ]
    return {
        "word": FeatureColumn(list(zip(lexemes, tags, strict=True)), _extract_word_features),
        "before": FeatureColumn(join_columns(tags_with_inflection, shift_values(tags_with_inflection, -1))),
        "after": FeatureColumn(join_columns(tags_with_inflection, shift_values(tags_with_inflection, 1))),
        "tags after": FeatureColumn(
            join_columns(tags_with_inflection, shift_values(tags, 1), shift_values(tags, 2))
        ),
        "lemma after": FeatureColumn(join_columns(tags_with_inflection, shift_values(lemmas, 1))),
        "agreement": FeatureColumn(join_columns(tags_with_inflection, agreement_features)),
    }


def _extract_word_features(key: tuple[Lexeme, str]) -> list[str]:
    lexeme, upos = key
    lowercase_form = lexeme.lowercase_form
    features = [upos, f"w {lowercase_form} {upos}", f"l {lexeme.lemma} {lexeme.inflection}"]
    features += [f"s {lowercase_form[-suffix_length:]} {upos}" for suffix_length in (1, 2, 3, 4)]
    return features + [
        f"r {analysis.features} {upos}" for analysis in _rank_analyses(lexeme, "", upos, "")[:2]
    ]


def _extract_agreement_features(sentence: Sequence[Lexeme]) -> list[str]:
    """Return, for each word, the number agreement of its clause's finite verb.

    This disambiguates -ak, which is either a plural or an ergative singular.
    """
    agreements, agreement = [], ""
    for lexeme in reversed(sentence):
        if lexeme.tag_summary.startswith("FINITE"):
            agreement = " ".join(
                feature
                for feature in lexeme.analyses.candidates[0].features.split()
                if feature.startswith("Number[")
            )
        agreements.append(agreement)
    last_agreement = next(filter(None, agreements), "")
    return [word_agreement or f"< {last_agreement}" for word_agreement in reversed(agreements)]


def _rank_analyses(lexeme: Lexeme, lemma: str, upos: str, inflection: str) -> Sequence[WordAnalysis]:
    if len(lexeme.analyses.candidates) < 2:
        return lexeme.analyses.candidates
    case_feature, lemma = _format_feature(inflection, "Case"), lemma.lower()
    return sorted(
        lexeme.analyses.candidates,
        key=lambda analysis: (
            case_feature not in analysis.features,
            UPOS_BY_CATEGORY.get(analysis.category) != upos and analysis.category != "finite",
            analysis.lemma.lower() != lemma,
        ),
    )


def _build_backoff_keys(lexeme: Lexeme, lemma: str, upos: str, inflection: str) -> tuple[str, str, str]:
    """Return the feature-table keys in backoff order, most specific first."""
    features = next((analysis.features for analysis in _rank_analyses(lexeme, lemma, upos, inflection)), "")
    return (
        f"{lexeme.lowercase_form} {upos} {inflection}",
        f"{features}\t{upos} {inflection}",
        f"\t{lemma} {upos}",
    )


def build_feature_table(words: Sequence[tuple[Lexeme, Word]]) -> dict[str, str]:
    """Map each key to its most frequent features. A form gets a key only if backoff mispredicts it."""
    rows = [(lexeme, word, get_inflection_label(word.feats)) for lexeme, word in words]

    def iter_feature_entries() -> Iterator[tuple[str, str, int]]:
        for lexeme, word, inflection in rows:
            _, general_key, lexical_key = _build_backoff_keys(lexeme, word.lemma, word.upos, inflection)
            features = word.feats.split("|")
            yield (
                general_key,
                "|".join(feature for feature in features if not feature.startswith(_LEXICAL_FEATURES)),
                1,
            )
            if inflection or word.upos != "NOUN":
                yield (
                    lexical_key,
                    "|".join(feature for feature in features if feature.startswith(_LEXICAL_FEATURES)),
                    1,
                )

    backoff_table = _select_most_frequent_values(build_count_table(iter_feature_entries()))
    backoff_table = {key: feats for key, feats in backoff_table.items() if feats or key[0] != "\t"}
    most_frequent_feats = _select_most_frequent_values(
        build_count_table(
            (f"{lexeme.lowercase_form} {word.upos} {label}", word.feats, 1) for lexeme, word, label in rows
        )
    )
    exceptions = {
        key: most_frequent_feats[key]
        for lexeme, word, label in rows
        if resolve_full_features(lexeme, word.lemma, word.upos, label, backoff_table)
        != most_frequent_feats[key := f"{lexeme.lowercase_form} {word.upos} {label}"]
    }
    return backoff_table | exceptions


def _select_most_frequent_values(counts: CountTable) -> dict[str, str]:
    return {key: next(iter(value_counts)) for key, value_counts in counts.items()}


def resolve_full_features(
    lexeme: Lexeme, lemma: str, upos: str, inflection: str, feature_table: dict[str, str]
) -> str:
    form_key, general_key, lexical_key = _build_backoff_keys(lexeme, lemma, upos, inflection)
    if form_key in feature_table:
        return feature_table[form_key]
    if general_key in feature_table:
        features = feature_table[general_key].split("|")
    else:
        analyzer_features = general_key.partition("\t")[0].split()
        retained_prefixes = (
            (*_AGREEMENT_FEATURES, "Number=", "Degree=", "Definite=")
            if "Case" in inflection
            else _AGREEMENT_FEATURES
        )
        features = [
            feature for feature in analyzer_features if feature.startswith(retained_prefixes)
        ] + inflection.split("|")
    if inflection or upos != "NOUN":
        features += feature_table.get(lexical_key, "").split("|")
    return format_features(features)
