"""The transcripts of a corpus, for the commands that need only its words."""

from pathlib import Path

from hondarki_common.files import StrPath


def read_corpus_transcripts(source_path: StrPath) -> list[str] | None:
    """Return the transcripts of a corpus directory, Kaldi `text`, tier or subtitle file, or else None."""
    path = Path(source_path)
    if path.suffix.lower() in (".srt", ".vtt"):
        from hondarki_asr.tiers.subtitles import read_subtitle_lines

        return read_subtitle_lines(path)
    if path.name in ("text", "wav.scp") and path.with_name("wav.scp").exists():
        path = path.parent
    if not path.is_dir() and path.suffix.lower() not in (".eaf", ".textgrid"):
        return None
    from hondarki_asr.corpus import Utterance, read_corpus
    from hondarki_asr.corpus.tier_import import read_tier_utterances

    # No recording is opened, so a command in wav.scp is only listed, never run.
    utterances = (
        read_corpus(path, allow_commands=True)
        if path.is_dir()
        else read_tier_utterances(path, Utterance(path.stem, None))
    )
    return [utterance.text or utterance.dialect_text for utterance in utterances]
