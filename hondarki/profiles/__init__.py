"""Per-speaker dialect profiles, and the dictionary of attested pronunciations."""

from hondarki_common.matplotlib_config import configure_matplotlib_directory

configure_matplotlib_directory()
