"""The record, kept beside an output file, of how far its run has come."""

import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path

from kse_edge.runtime.compat import Self

REMEMBERED_FAILURES = 100


def journal_name(output_name: str) -> str:
    return f".{output_name}.kse-edge"


@dataclass
class Tally:
    done: int = 0  # failures included
    failed: int = 0
    empty: int = 0  # ranked, with no sentence chosen
    first_failures: list[str] = field(default_factory=list)

    @property
    def succeeded(self) -> int:
        return self.done - self.failed

    def count(self, failure: str | None) -> None:
        self.done += 1
        if failure is not None:
            self.failed += 1
            if self.failed <= REMEMBERED_FAILURES:
                self.first_failures.append(failure)


@dataclass
class Journal:
    job: int  # the checksum of the options and the model
    tally: Tally = field(default_factory=Tally)
    input_checksum: int = 0  # of the documents that are done
    output_checksum: int = 0
    output_size: int = 0
    finished: bool = False

    @classmethod
    def read(cls, path: Path) -> Self | None:
        """None if there is no journal that can be trusted."""
        try:
            content = json.loads(path.read_bytes())
            return cls(**content | {"tally": Tally(**content["tally"])})
        except (FileNotFoundError, KeyError, TypeError, ValueError):
            return None

    def write(self, path: Path) -> None:
        """Replace the old journal in one step, so that a kill leaves one or the other."""
        draft = path.with_name(f"{path.name}.new")
        draft.unlink(missing_ok=True)
        with draft.open("x", encoding="ascii") as file:
            json.dump(asdict(self), file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
