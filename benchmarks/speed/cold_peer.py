"""A process that loads one peer and scores the windows in a JSON file, as a user's script would."""

import json
import sys
from pathlib import Path

from kse_edge.runtime.tokens.windows import Window
from speed.peers import peer_module


def main(name: str, folder: str, threads: str, job_file: str) -> None:
    if name == "ctranslate2":
        # Its converters import these when they are there, and a deployment would not have them.
        sys.modules.update(dict.fromkeys(["torch", "transformers"]))  # type: ignore[arg-type]
    prompt, windows = json.loads(Path(job_file).read_bytes())
    peer = peer_module(name).Peer(Path(folder), prompt, int(threads))
    peer.log_probs([Window(*window) for window in windows])


if __name__ == "__main__":
    main(*sys.argv[1:])
