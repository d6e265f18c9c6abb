"""Turn the sample texts that a tokenizer can read into windows."""

from collections.abc import Iterator
from typing import NamedTuple

from transformers import PreTrainedTokenizerFast

from kse_edge.export.prompts import knows_chinese
from kse_edge.export.samples import Language, sample_texts
from kse_edge.runtime.tokens.preparation import Preparer
from kse_edge.runtime.tokens.request import Unit
from kse_edge.runtime.tokens.windows import Window

_UNITS: tuple[Unit, Unit] = ("sentence", "clause")
# Of the joined texts, a first and a later window are enough.
_LONG_WINDOWS = 2


class Samples(NamedTuple):
    """Made of different texts, so that int8 is not judged on what it was fitted to."""

    calibration: list[Window]
    check: list[Window]


def sample_windows(tokenizer: PreTrainedTokenizerFast, preparer: Preparer) -> Samples:
    languages: list[Language] = ["chinese", "english"] if knows_chinese(tokenizer) else ["english"]
    samples = Samples([], [])
    for language in languages:
        texts = [text for text in sample_texts(language) if _is_readable(preparer, text)]
        samples.calibration.extend(_windows(preparer, texts[0::2]))
        samples.check.extend(_windows(preparer, texts[1::2]))
    if not samples.check:
        raise ValueError(
            "This model's tokenizer reads neither Chinese nor English. "
            "Use a checkpoint for one of those languages."
        )
    return samples


def _is_readable(preparer: Preparer, text: str) -> bool:
    try:
        preparer.prepare(text)
    except ValueError:
        return False
    return True


def _windows(preparer: Preparer, texts: list[str]) -> Iterator[Window]:
    """Each text alone, in sentences or clauses by turns; then all as one, to fill the window."""
    for index, text in enumerate(texts):
        yield from preparer.prepare(text, _UNITS[index % 2]).windows
    yield from preparer.prepare("\n\n".join(texts)).windows[:_LONG_WINDOWS]
