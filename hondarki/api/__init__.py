"""The public API functions, which `hondarki` exports and the CLI commands call."""
