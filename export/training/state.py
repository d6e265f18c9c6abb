"""The file from which a killed run resumes."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

STATE_VERSION = 2


@dataclass(frozen=True)
class StateFile:
    """`identity` holds whatever decides the result. A state with another one is refused."""

    path: Path
    identity: dict[str, Any]
    interval_seconds: float = 120.0

    def read(self) -> dict[str, Any] | None:
        if not self.path.exists():
            return None
        with self.path.open("rb") as file:
            try:
                content = torch.load(file, map_location="cpu", weights_only=True)
                version = content["version"]
            except Exception as error:  # its kind depends on where the file is damaged
                raise self._refusal("is damaged, or is not a training state") from error
        if version not in (1, STATE_VERSION):
            raise self._refusal(f"has format version {version}, and not 1 or {STATE_VERSION}")
        saved = content["identity"]
        changed = [key for key in saved | self.identity if saved.get(key) != self.identity.get(key)]
        if changed:
            names = ", ".join(changed).replace("_", " ")
            raise self._refusal(f"is from an unfinished run that differs in: {names}")
        progress = dict(content["progress"])
        if version == 1:
            # It has no best weights, so the starting model is validated and recorded again.
            progress["history"] = {}
        return progress

    def write(self, progress: dict[str, Any]) -> None:
        """A kill at any moment leaves either the old state or the new one."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self._partial.open("wb") as file:
            content = {"version": STATE_VERSION, "identity": self.identity, "progress": progress}
            torch.save(content, file)
            file.flush()
            os.fsync(file.fileno())
        self._partial.replace(self.path)

    def remove(self) -> None:
        self._partial.unlink(missing_ok=True)
        self.path.unlink(missing_ok=True)

    @property
    def _partial(self) -> Path:
        return self.path.with_name(f"{self.path.name}.partial")

    def _refusal(self, cause: str) -> ValueError:
        return ValueError(
            f"{self.path} {cause}. Repeat the command that wrote it, choose another --out, "
            "or delete it to start again."
        )
