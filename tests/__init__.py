"""A regular package, so that it takes precedence over the top-level `tests` that kaldi-io installs."""
