"""A bundle's versioned description of itself."""

import json
import zlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal, get_args

from kse_edge.runtime.bundle.settings import Settings
from kse_edge.runtime.compat import Self

Layout = Literal["packed", "standard"]
Precision = Literal["int8", "fp32"]

FORMAT_VERSION = 2
MANIFEST_FILE = "manifest.json"
TOKENIZER_FILE = "tokenizer.json"
# A version 1 bundle ranks as it always did. No document has this many tokens.
_NO_POSITION_LIMIT = 10**9


@dataclass(frozen=True)
class Template:
    """The ids around a user's text, with the prompts already tokenised."""

    encoder_prefix: list[int]
    encoder_suffix: list[int]
    decoder_prefix: list[int]
    separator: int  # ends the document's opening in a later window
    reserved: list[int]  # control ids, which a user's text must never produce
    unknown: int | None


@dataclass(frozen=True)
class Manifest:
    layout: Layout
    precision: Precision
    vocabulary_size: int
    settings: Settings
    template: Template
    checksums: dict[str, int]  # file name -> CRC-32

    def __post_init__(self) -> None:
        if self.layout not in get_args(Layout):
            raise ValueError(f"unknown layout {self.layout!r}")
        if any(Path(name).name != name for name in self.checksums):
            raise ValueError("it names a file outside the bundle")
        if choosing := self.settings.choosing:
            sizes = {len(choosing.table(name)) for name in choosing.tables}
            if sizes != {self.vocabulary_size}:
                raise ValueError("its ranking step was fitted to another vocabulary")

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Read the manifest, and make sure that the files beside it are the ones it lists."""
        try:
            content = json.loads((folder / MANIFEST_FILE).read_bytes())
            version = content.pop("format_version")
            if version <= FORMAT_VERSION:
                if version == 1:
                    content["settings"]["position_limit"] = _NO_POSITION_LIMIT
                content["settings"] = Settings.parse(content["settings"])
                content["template"] = Template(**content["template"])
                manifest = cls(**content)
                manifest._check_files(folder)
                return manifest
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            cause = f"{MANIFEST_FILE} lacks {error}" if isinstance(error, KeyError) else error
            if isinstance(error, json.JSONDecodeError | UnicodeError):
                cause = f"{MANIFEST_FILE} is not JSON"
            raise ValueError(
                f"The bundle in {folder} is damaged: {cause}. Export, copy or install it again."
            ) from error
        raise ValueError(
            f"The bundle in {folder} has format version {version}, and this kse-edge reads up to "
            f"version {FORMAT_VERSION}. Upgrade kse-edge to a newer release."
        )

    def write(self, folder: Path) -> None:
        content = {"format_version": FORMAT_VERSION, **asdict(self)}
        text = json.dumps(content, ensure_ascii=False, indent=1)
        (folder / MANIFEST_FILE).write_text(text + "\n", encoding="utf-8")

    def _check_files(self, folder: Path) -> None:
        # Damaged weights would otherwise load, and rank wrongly without a sign.
        for name, expected in self.checksums.items():
            if not (folder / name).is_file():
                raise ValueError(f"{name} is missing")
            if _checksum(folder / name) != expected:
                raise ValueError(f"{name} does not match its checksum")


def folder_checksums(folder: Path) -> dict[str, int]:
    files = sorted(path for path in folder.iterdir() if path.name != MANIFEST_FILE)
    return {path.name: _checksum(path) for path in files}


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 18):
            checksum = zlib.crc32(block, checksum)
    return checksum
