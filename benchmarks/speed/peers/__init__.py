"""Other ways to run the same model. Each module has `convert` and `Peer`.

`convert(checkpoint, folder)` writes the weights in the library's own format.
`Peer(folder, prompt, threads).log_probs(windows)` answers as the runtime's layouts do.
"""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

# Converting the weights takes the export extra, whichever library then runs them.
_EXPORT = ("torch", "transformers", "onnx")
REQUIREMENTS = {
    "transformers": _EXPORT,
    "optimum": (*_EXPORT, "optimum"),
    "ctranslate2": (*_EXPORT, "ctranslate2"),
}
LABELS = {"transformers": "transformers", "optimum": "optimum", "ctranslate2": "CTranslate2 int8"}


def missing_packages(name: str) -> list[str]:
    return [package for package in REQUIREMENTS[name] if find_spec(package) is None]


def peer_module(name: str) -> ModuleType:
    return import_module(f"{__name__}.with_{name}")
