"""Extract from a JSONL corpus on a running Ray cluster, with kse-edge installed on each node.

    python examples/ray_corpus.py corpus.jsonl results/

The nodes must share both paths. Rows come back in any order: join them by `id`.
"""

import sys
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
    ray.init(address="auto")
    # One core is left for reading and writing.
    actors = ray.data.ActorPoolStrategy(size=max(1, int(ray.cluster_resources()["CPU"]) - 1))
    rows = ray.data.read_json(corpus).map(KeySentences, compute=actors, num_cpus=1)
    rows.write_json(results, force_ascii=False)
