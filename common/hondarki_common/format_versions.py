"""The version of each file format that this release writes. `hondarki --version` prints them."""

FORMAT_VERSIONS = {
    "model": 1,
    "dictionary": 1,
    "transcript": 1,
    "corrections": 1,
    "rules": 1,
    "annotator": 1,
    "language-model": 1,
    "results": 1,
}
