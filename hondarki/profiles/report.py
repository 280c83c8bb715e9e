"""A profile as tables, a plot and an attested dictionary."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from hondarki.profiles.statistics import INSUFFICIENT_EVIDENCE_LABEL, ProfileToken, SpeakerProfile
from hondarki_asr.scoring.summary import format_text_table
from hondarki_common.files import StrPath
from hondarki_common.tables import write_table

PROFILE_FILENAMES = ("areas.tsv", "rules.tsv", "attested.tsv", "tokens.tsv", "profile.png")
_AUDIO_LOCATION_COLUMNS = ("audio", "start", "end")


def _format_best_areas(speaker_profile: SpeakerProfile) -> str:
    area_labels = [
        f"{area} {probability:.0%}"
        for area, probability in list(speaker_profile.areas.items())[:3]
        if probability >= 0.01
    ]
    return ", ".join(area_labels) or INSUFFICIENT_EVIDENCE_LABEL


def _get_variant_key(token: ProfileToken) -> tuple[str, str, str]:
    word = token.word
    return word.standard.lower(), word.dialect.lower(), " ".join(phone.name for phone in word.phones)


def _get_audio_location(token: ProfileToken) -> tuple[object, float, float]:
    return token.utterance.audio or token.utterance.id, token.word.start, token.word.end


@dataclass(frozen=True)
class Profile:
    speakers: list[SpeakerProfile]
    tokens: list[ProfileToken]
    """Every word that was recognized with high confidence."""
    unreadable: list[str]

    def __str__(self) -> str:
        area_rows = [
            (profile.speaker, _format_best_areas(profile), profile.words, profile.discriminative_word_count)
            for profile in self.speakers
        ]
        tables = [format_text_table(("speaker", "area", "words", "telling"), area_rows, text_column_count=2)]
        if rule_rows := list(self._iter_rule_rows()):
            tables.append(
                format_text_table(
                    ("speaker", "rule", "applied", "not applied"), rule_rows, text_column_count=2
                )
            )
        return "\n\n".join(table.rstrip("\n") for table in tables)

    def _iter_rule_rows(self) -> Iterator[tuple[str, str, int, int]]:
        for profile in self.speakers:
            for rule, counts in sorted(profile.rules.items(), key=lambda item: -sum(item[1])):
                yield profile.speaker, rule, *counts

    def _iter_area_rows(self) -> Iterator[tuple[object, ...]]:
        for profile in self.speakers:
            rows: list[tuple[str, object]] = [
                (area, round(probability, 4)) for area, probability in profile.areas.items()
            ] or [(INSUFFICIENT_EVIDENCE_LABEL, "")]
            yield from (
                (profile.speaker, *row, profile.words, profile.discriminative_word_count) for row in rows
            )

    def _iter_attested_rows(self) -> Iterator[tuple[object, ...]]:
        """Yield one row per variant, with the audio location of its highest-confidence token."""
        tokens_by_variant = defaultdict(list)
        for token in self.tokens:
            tokens_by_variant[_get_variant_key(token)].append(token)
        word_counts = Counter(token.word.standard.lower() for token in self.tokens)
        for (word, spelling, phones), variant_tokens in sorted(
            tokens_by_variant.items(), key=lambda item: (item[0][0], -len(item[1]))
        ):
            best_token = max(variant_tokens, key=lambda token: token.word.confidence or 0)
            speakers = ", ".join(dict.fromkeys(token.utterance.speaker for token in variant_tokens))
            probability = round(len(variant_tokens) / word_counts[word], 6)
            yield (
                word,
                "western",
                spelling,
                phones,
                probability,
                len(variant_tokens),
                speakers,
                *_get_audio_location(best_token),
            )

    def save(self, out: StrPath) -> None:
        """Write the tables and the plot into the directory `out`."""
        from hondarki.profiles.plot import save_plot

        areas_path, rules_path, attested_path, tokens_path, plot_path = (
            Path(out, filename) for filename in PROFILE_FILENAMES
        )
        write_table(
            areas_path, ("speaker", "area", "probability", "words", "telling"), self._iter_area_rows()
        )
        write_table(rules_path, ("speaker", "rule", "applied", "not_applied"), self._iter_rule_rows())
        variant_columns = ("word", "area", "spelling", "phones", "probability")
        write_table(
            attested_path,
            (*variant_columns, "count", "speakers", *_AUDIO_LOCATION_COLUMNS),
            self._iter_attested_rows(),
        )
        token_rows = (
            (
                *_get_variant_key(token),
                token.utterance.speaker,
                *_get_audio_location(token),
                round(token.word.confidence or 0, 3),
            )
            for token in sorted(self.tokens, key=_get_variant_key)
        )
        write_table(
            tokens_path,
            ("word", "spelling", "phones", "speaker", *_AUDIO_LOCATION_COLUMNS, "confidence"),
            token_rows,
        )
        save_plot(self.speakers, plot_path)
