"""Find the key sentences of a Chinese or English document."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kse_edge.runtime.extractor import Extractor
    from kse_edge.runtime.ranking.results import KeySentence

__all__ = ["Extractor", "KeySentence"]
__version__ = "0.1.0"


def __getattr__(name: str) -> object:
    # Deferred, so that `kse-edge --help` does not wait for numpy and onnxruntime.
    if name in __all__:
        from kse_edge.runtime import extractor

        return getattr(extractor, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
