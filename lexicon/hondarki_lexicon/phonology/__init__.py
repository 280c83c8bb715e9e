"""The phone set, the rewrite rule engine and grapheme-to-phoneme conversion."""
