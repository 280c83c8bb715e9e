"""Formats a score as plain text."""

from collections.abc import Iterator, Mapping, Sequence

from hondarki_asr.scoring import Comparison, ErrorCounts, Score

GAP_SYMBOL = "***"
"""The placeholder aligned with an inserted or deleted word, as in sclite."""


def format_score_summary(score: Score, system_names: Sequence[str] = ("first", "second")) -> str:
    if not (score.second and score.comparison):
        return "\n".join(_iter_summary_sections(score))
    sections = [
        f"== {system_names[0]}\n",
        *_iter_summary_sections(score),
        f"== {system_names[1]}\n",
        *_iter_summary_sections(score.second),
    ]
    return "\n".join(
        [
            *sections,
            f"== {system_names[1]} against {system_names[0]}\n",
            format_paired_test(score.comparison) + "\n",
        ]
    )


def format_paired_test(comparison: Comparison) -> str:
    lower_bound, upper_bound = comparison.interval
    if comparison.utterances == 1:
        return f"WER {comparison.difference:+.2f} points. One utterance allows no test: divide the reference."
    return (
        f"WER {comparison.difference:+.2f} points (95% interval {lower_bound:+.2f} to {upper_bound:+.2f}), "
        f"p = {comparison.p_value:.4f}; "
        f"better on {comparison.better} utterances, worse on {comparison.worse}"
    )


def format_text_table(
    header: Sequence[str], rows: Sequence[Sequence[object]], text_column_count: int = 1
) -> str:
    formatted_rows = [
        [f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row] for row in (header, *rows)
    ]
    column_widths = [max(map(len, column)) for column in zip(*formatted_rows, strict=True)]
    alignments = "<" * text_column_count + ">" * len(column_widths)
    return "".join(
        "  ".join(
            f"{cell:{alignment}{width}}"
            for cell, alignment, width in zip(row, alignments, column_widths, strict=False)
        )
        + "\n"
        for row in formatted_rows
    )


def _iter_summary_sections(score: Score) -> Iterator[str]:
    word_counts = ErrorCounts(score.words, score.substitutions, score.deletions, score.insertions)
    interval_text = (
        ", 95% interval {:.2f} to {:.2f}".format(*score.interval) if len(score.by_utterance) > 1 else ""
    )
    yield (
        f"WER {_format_error_rate(word_counts)}{interval_text}\n"
        f"CER {_format_error_rate(score.characters)}\n"
        f"Utterances: {len(score.by_utterance)}, of which {len(score.missing)} missing\n"
    )
    yield from _iter_group_tables("Area", score.by_area)
    yield from _iter_group_tables("Speaker", score.by_speaker)
    if score.parts and score.parts["stems"].length:
        rows = [
            (name.replace("_", " "), counts.rate, counts.errors, counts.length)
            for name, counts in score.parts.items()
            if counts.length
        ]
        yield format_text_table(("Errors in", "%", "errors", "words"), rows)
    if score.confusions:
        confusion_rows = [
            (reference_word or GAP_SYMBOL, hypothesis_word or GAP_SYMBOL, count)
            for (reference_word, hypothesis_word), count in score.top_confusions(10)
        ]
        yield format_text_table(("Reference", "Heard as", "times"), confusion_rows, text_column_count=2)


def _format_error_rate(counts: ErrorCounts) -> str:
    return (
        f"{counts.rate:.2f}% [{counts.errors} / {counts.length}: "
        f"{counts.substitutions} sub, {counts.deletions} del, {counts.insertions} ins]"
    )


def _iter_group_tables(title: str, counts_by_group: Mapping[str, ErrorCounts]) -> Iterator[str]:
    if counts_by_group:
        rows = [(name, counts.rate, *counts) for name, counts in counts_by_group.items()]
        yield format_text_table((title, "WER %", "words", "sub", "del", "ins"), rows)
