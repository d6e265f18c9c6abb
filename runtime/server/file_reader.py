"""A script: an uploaded file on standard input, and its entries, pickled, on standard output.

In a process of its own, reading holds up no other request, can be stopped at any moment, and
gives all its memory back.
"""

import json
import pickle
import shutil
import sys
from pathlib import Path

from kse_edge.runtime.corpus.entries import read_entries
from kse_edge.runtime.corpus.inputs import Inputs
from kse_edge.runtime.records.entry import Entry
from kse_edge.runtime.server import limits


def main() -> None:
    """The reply is a list of entries, or the limit that they pass."""
    name, text_field, encoding = json.loads(sys.argv[1])
    with Path(name).open("xb") as copy:
        shutil.copyfileobj(sys.stdin.buffer, copy)
    reply = pickle.dumps(_read(Inputs([name], text_field=text_field, encoding=encoding)))
    if len(reply) > limits.LARGE_BODIES_BYTES:
        reply = pickle.dumps(f"{limits.LARGE_BODIES_BYTES // 2**20} MiB of text and fields")
    sys.stdout.buffer.write(reply)


def _read(inputs: Inputs) -> list[Entry] | str:
    entries: list[Entry] = []
    size = 0
    for entry in read_entries(inputs):
        entries.append(entry)
        size += len(entry.document.text.encode("utf-8", "surrogatepass"))
        if size > limits.MAX_FILE_TEXT_BYTES:
            return f"{limits.MAX_FILE_TEXT_BYTES // 2**20} MiB of text"
        if len(entries) > limits.MAX_FILE_RECORDS:
            return f"{limits.MAX_FILE_RECORDS:,} records"
    return entries


if __name__ == "__main__":
    main()
