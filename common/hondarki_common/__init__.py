"""Errors, file I/O, validation and concurrency, shared by the other packages."""
