"""Refuse a caller's bad argument by its name."""

import math
from collections.abc import Mapping
from numbers import Integral, Real

MAX_QUERY_CHARS = 500


def check_positive(name: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise ValueError(f"{name} must be a whole number of at least 1, not {value!r}")


def check_choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


def check_collection(name: str, value: object) -> None:
    if isinstance(value, str | bytes):
        raise TypeError(f"{name} must be a collection of strings, not one string.")
    if isinstance(value, Mapping):
        raise TypeError(f"{name} must be a collection of strings; pass the mapping's values().")


def check_string(name: str, value: object, limit: int, remedy: str) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{name} must be a str, not {type(value).__name__}.")
    if len(value) > limit:
        raise ValueError(
            f"{name} has {len(value):,} characters, and the limit is {limit:,}. {remedy}"
        )
    return value


def check_query(query: object) -> None:
    text = check_string("The query", query, MAX_QUERY_CHARS, "Ask one question at a time.")
    if not any(map(str.isalnum, text)):
        raise ValueError("The query has no words. Ask a question, or leave the query out.")


def is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
