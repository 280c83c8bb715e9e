"""Recipes: experiments as YAML lists of stages, with their results and reports."""

from hondarki_common.matplotlib_config import configure_matplotlib_directory

configure_matplotlib_directory()
