"""Find a bundle: the one that ships with the package, a folder, or a hub id."""

import os
import re
from pathlib import Path

from kse_edge.runtime.bundle.manifest import MANIFEST_FILE
from kse_edge.runtime.extras import requires_extra

DEFAULT_BUNDLE = Path(__file__).parents[2] / "models" / "default"

_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


def locate_bundle(model: str | os.PathLike[str] | None) -> Path:
    if model is None:
        return DEFAULT_BUNDLE
    if isinstance(model, str) and names_hub_repository(model):
        return _download(model)
    folder = Path(model).expanduser()
    if not folder.is_dir():
        raise FileNotFoundError(f"There is no bundle folder at {folder}. Check the path.")
    if not (folder / MANIFEST_FILE).is_file():
        raise ValueError(
            f"{folder} is not a bundle: it has no {MANIFEST_FILE}. "
            f"If it is a checkpoint, make a bundle with: kse-edge export {folder} OUT"
        )
    return folder.resolve()


def names_hub_repository(name: str) -> bool:
    """Whether `name` is `owner/repository`, rather than a path, mistyped or not."""
    return bool(_HUB_ID.fullmatch(name)) and not Path(name).parent.is_dir()


def _download(hub_id: str) -> Path:
    with requires_extra("hub", "Loading a bundle by its hub id"):
        from huggingface_hub import hf_hub_download, snapshot_download
    try:
        # Asked for first, so that a checkpoint's gigabytes are not fetched for nothing.
        hf_hub_download(hub_id, MANIFEST_FILE)
        return Path(snapshot_download(hub_id))
    except OSError as error:
        raise FileNotFoundError(
            f"{hub_id} is neither a folder nor a bundle that the hub can provide "
            f"({type(error).__name__}). "
            f"If it is a checkpoint, make a bundle with: kse-edge export {hub_id} OUT"
        ) from error
    except ValueError:
        raise
    except Exception as error:  # the hub's HTTP library has its own, and changes between releases
        raise ConnectionError(
            f"The download of {hub_id} broke off ({type(error).__name__}). "
            "Check the connection and try again; finished files are kept."
        ) from error
