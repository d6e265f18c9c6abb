"""Turn a missing optional dependency into a message that names its extra."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def requires_extra(extra: str, purpose: str) -> Iterator[None]:
    """Wrap the imports that only the named extra satisfies."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ImportError(
            f"{purpose} needs the '{extra}' extra ({error.name} is not installed). "
            f"In the kse-edge folder, run: pip install '.[{extra}]'"
        ) from error
