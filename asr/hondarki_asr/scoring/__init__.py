"""Error rates of transcripts against references, joined by id."""

from hondarki_asr.scoring.edit_distance import ErrorCounts
from hondarki_asr.scoring.metrics import Comparison, Score, compare_scores, score_transcripts
from hondarki_asr.scoring.transcripts import format_transcript_lines

__all__ = [
    "Comparison",
    "ErrorCounts",
    "Score",
    "compare_scores",
    "format_transcript_lines",
    "score_transcripts",
]
