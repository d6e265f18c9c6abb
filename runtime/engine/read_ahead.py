"""Group a lazy stream, so that documents of like length can share a run."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")

MAX_GROUP_ITEMS = 128
MAX_GROUP_SIZE = 64_000


def read_ahead(
    items: Iterable[Item], size: Callable[[Item], int], may_block: bool
) -> Iterator[list[Item]]:
    """If the source may block, groups start with one item, so that the first result comes early."""
    group: list[Item] = []
    total = 0
    limit = 1 if may_block else MAX_GROUP_ITEMS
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
