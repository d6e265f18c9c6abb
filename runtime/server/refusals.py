"""Refusals that more than one part of the server gives."""

from fastapi import HTTPException


def busy() -> HTTPException:
    return HTTPException(503, "The server is busy. Try again shortly.", {"Retry-After": "1"})
