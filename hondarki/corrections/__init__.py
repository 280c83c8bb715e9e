"""The review page: its segments, correction store and HTTP server."""
