"""Extract from a JSONL corpus on a running Ray cluster, with kse-edge installed on each node.

    python examples/ray_corpus.py corpus.jsonl results/

The nodes must share both paths, and `results/` must be new or empty. Rows come back in any order:
join them by `id`.

kse-edge contacts no other host, but by default Ray does: it sends usage statistics, and asks the
clouds' metadata addresses where it runs, even with the statistics off. To stop both, start it so:

    test -e ~/ray_bootstrap_config.yaml || echo '{}' > ~/ray_bootstrap_config.yaml
    export RAY_USAGE_STATS_ENABLED=0
    export RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER=0  # for one machine, of any system: loopback only
    ray start --head

On several machines, leave out the third line and give each node its `--node-ip-address`.
"""

import sys
from pathlib import Path
from typing import Any

import ray

from kse_edge import Extractor


class KeySentences:
    def __init__(self) -> None:
        self.extractor = Extractor.load(threads=1)  # Ray gives each actor one core

    def __call__(self, row: dict[str, Any]) -> dict[str, Any]:
        try:
            sentences = self.extractor.extract(row["text"])
        except (TypeError, ValueError) as error:  # one bad row must not end the job
            return {"id": row["id"], "sentences": [], "error": str(error)}
        return {"id": row["id"], "sentences": [each.text for each in sentences], "error": ""}


if __name__ == "__main__":
    corpus, results = sys.argv[1:]
    # Ray would add a second copy of every row, and its "overwrite" deletes all that a folder holds.
    if any(Path(results).glob("*")):
        sys.exit(f"{results} is not empty. Remove it, or name a new folder.")
    ray.init(address="auto")
    # One core is left for reading and writing.
    actors = ray.data.ActorPoolStrategy(size=max(1, int(ray.cluster_resources()["CPU"]) - 1))
    rows = ray.data.read_json(corpus).map(KeySentences, compute=actors, num_cpus=1)
    rows.write_json(results, force_ascii=False)
