"""Group a lazy stream, so that documents of like length can share a run."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")

MAX_GROUP_ITEMS = 128
MAX_GROUP_SIZE = 64_000


def read_ahead(items: Iterable[Item], size: Callable[[Item], int]) -> Iterator[list[Item]]:
    """Groups start with one item and grow, so that the first result does not wait for many."""
    group: list[Item] = []
    total = 0
    limit = 1
    try:
        for item in items:
            group.append(item)
            total += size(item)
            if len(group) == limit or total >= MAX_GROUP_SIZE:
                yield group
                group, total, limit = [], 0, min(4 * limit, MAX_GROUP_ITEMS)
    except Exception:
        yield group  # what came before the source failed is not lost
        raise
    yield group
