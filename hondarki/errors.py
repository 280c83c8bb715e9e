"""The public exception type."""

from hondarki_common.errors import HondarkiError

__all__ = ["HondarkiError"]
