"""The HTTP server, behind the `serve` extra."""
