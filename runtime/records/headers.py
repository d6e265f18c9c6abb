"""Find a table's header, below any titles and notes."""

from collections.abc import Iterable, Sequence
from itertools import islice

from kse_edge.runtime.records.record import USUAL_TEXT_FIELDS, fold

HEADER_ROWS = 20


class MissingColumnError(ValueError):
    """The records can be read, but lack a field that is needed."""


def find_header(rows: Iterable[list[str]], table: str, columns: Sequence[str]) -> int:
    """The index of the first row that names all of `columns`.

    With no columns asked for, it is the first row, unless a wider one names a usual text field.
    """
    wanted = set(map(fold, columns))
    passed: list[list[str]] = []
    widest = 0
    for names in islice(rows, HEADER_ROWS):
        found = set(map(fold, names)) - {""}
        names_text = len(found) > widest and not found.isdisjoint(USUAL_TEXT_FIELDS)
        if wanted <= found if wanted else names_text:
            _check_distinct(names, table)
            return len(passed)
        passed.append(names)
        widest = max(widest, len(found))
    first = next(filter(any, passed), [])
    if wanted or not first:
        raise MissingColumnError(
            f"{table} has no header row with the columns {list(columns)}. Its first row is "
            f"{repr(first)[:200]}. Add a header, or name the columns to read."
        )
    _check_distinct(first, table)
    return passed.index(first)


def _check_distinct(names: list[str], table: str) -> None:
    seen = set()
    for name in filter(None, names):
        if name in seen:
            raise ValueError(f"{table} has two columns named {name!r}. Rename one.")
        seen.add(name)
