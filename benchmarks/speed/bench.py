"""What every section works with: the loaded bundle, the texts and the peers' weights."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kse_edge import Extractor
from kse_edge.runtime.bundle.locating import DEFAULT_BUNDLE
from speed.documents import Corpus
from speed.peers import LABELS, missing_packages, peer_module

if TYPE_CHECKING:
    from kse_edge.export.checkpoint import Checkpoint


@dataclass
class Bench:
    cpu: Extractor
    corpus: Corpus
    files: list[Path]  # the user's own, if any
    rounds: int
    peers: list[str]
    checkpoint: str | None  # the peers' weights; otherwise the bundle's own
    scratch: Path
    _converted: dict[str, Path] = field(default_factory=dict)

    @cached_property
    def cuda(self) -> Extractor | str:
        """The bundle on the GPU, or the reason why it is not."""
        try:
            return Extractor.load(self.cpu.folder, "cuda", self.cpu.threads)
        except OSError as error:
            return str(error)

    @property
    def extractors(self) -> list[Extractor]:
        return [self.cpu] if isinstance(self.cuda, str) else [self.cpu, self.cuda]

    @property
    def is_default_model(self) -> bool:
        return self.cpu.folder.resolve() == DEFAULT_BUNDLE.resolve()

    @cached_property
    def config(self) -> dict[str, Any]:
        """The bundle's transformers configuration, if it has one."""
        path = self.cpu.folder / "config.json"
        return dict(json.loads(path.read_bytes())) if path.is_file() else {}

    def peer_folders(self, notes: list[str]) -> dict[str, Path]:
        """Each usable peer's weights, converted once. The others get a note."""
        for name in self.peers:
            if obstacle := self._obstacle(name):
                notes.append(f"Skipped {LABELS[name]}: {obstacle}.")
            elif name not in self._converted:
                self._converted[name] = self._convert(name)
        return self._converted

    def _obstacle(self, name: str) -> str | None:
        if missing := missing_packages(name):
            return f"it needs {', '.join(missing)}"
        if self.cpu.manifest.layout != "packed" and self.checkpoint is None:
            return "a standard bundle's weights cannot be read back, so give --checkpoint"
        return None

    def _convert(self, name: str) -> Path:
        from kse_edge.export.quiet import quiet_libraries

        folder = self.scratch / name
        folder.mkdir()
        with quiet_libraries():
            peer_module(name).convert(self._weights, folder)
        return folder

    @cached_property
    def _weights(self) -> "Checkpoint":
        from kse_edge.export.checkpoint import load_checkpoint

        return load_checkpoint(self.checkpoint or self.cpu.folder)


def our_name(extractor: Extractor) -> str:
    return "kse-edge" if extractor.provider == "cpu" else "kse-edge (CUDA)"
