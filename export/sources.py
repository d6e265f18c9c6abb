"""Find the folder that a path or a hub id names, and tell what it holds."""

from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download
from tqdm import tqdm

from kse_edge.runtime.bundle.locating import DEFAULT_BUNDLE, locate_bundle, names_hub_repository
from kse_edge.runtime.bundle.manifest import MANIFEST_FILE

CONFIG_FILE = "config.json"

_SMALL_FILES = ["*.json", "*.txt", "*.model", "*.spm"]
# A repository often holds the same weights in several formats; the first one found is enough.
_WEIGHT_FILES = ["model*.safetensors", "pytorch_model*.bin", "??coder_model.onnx*"]


def locate_source(source: str | Path | None) -> Path:
    """The folder of a checkpoint, a bundle or optimum's graphs. None is the bundled model."""
    if source is None:
        return DEFAULT_BUNDLE
    if isinstance(source, str) and names_hub_repository(source):
        folder = _download(source)
    else:
        folder = Path(source).expanduser()
    if not folder.is_dir():
        raise FileNotFoundError(
            f"There is no checkpoint folder at {folder}. "
            "Check the path, or give a hub id in the form owner/name."
        )
    if not (folder / CONFIG_FILE).is_file():
        raise ValueError(
            f"{source} is not a checkpoint: it has no {CONFIG_FILE}. "
            "Name the folder that transformers' save_pretrained wrote."
        )
    return folder


def is_bundle(folder: Path) -> bool:
    return (folder / MANIFEST_FILE).is_file()


def has_torch_weights(folder: Path) -> bool:
    return any(any(folder.glob(pattern)) for pattern in _WEIGHT_FILES[:2])


def _download(hub_id: str) -> Path:
    folder = _fetch(hub_id, _SMALL_FILES)
    if is_bundle(folder):
        return locate_bundle(hub_id)
    for pattern in _WEIGHT_FILES:
        _fetch(hub_id, [pattern])
        if any(folder.glob(pattern)):
            break
    return folder


def _fetch(hub_id: str, patterns: list[str]) -> Path:
    try:
        folder = snapshot_download(
            hub_id, allow_patterns=patterns, ignore_patterns="*/*", tqdm_class=_NoFileCount
        )
    except OSError as error:
        raise FileNotFoundError(
            f"{hub_id} is neither a folder nor a checkpoint that the hub can provide "
            f"({type(error).__name__}). Check the name and the connection."
        ) from error
    return Path(folder)


class _NoFileCount(tqdm):  # type: ignore[misc]
    """Hides the count of files, which shows even when all are cached. Downloads keep their bars."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options | {"disable": True})
