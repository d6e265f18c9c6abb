"""Print the seconds that a JSONL file of texts takes. It uses only what every release has."""

import json
import sys
import time
from pathlib import Path

from kse_edge import Extractor

if __name__ == "__main__":
    method, path = sys.argv[1:]
    lines = Path(path).read_bytes().splitlines()
    texts, extractor = [json.loads(line)["text"] for line in lines], Extractor.load()
    start = time.perf_counter()
    list(
        extractor.extract_many(texts) if method == "extract_many" else map(extractor.extract, texts)
    )
    print(time.perf_counter() - start)
