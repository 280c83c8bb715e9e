"""Writers for transcripts and alignments."""
