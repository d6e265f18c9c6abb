"""Shrink retrieved passages to the sentences that answer a question, for a language model's prompt.

    python examples/shrink_passages.py "轮渡什么时候停航" examples/article.txt

All the files share one budget, so one that does not bear on the question may give nothing.
"""

import sys
from pathlib import Path

from kse_edge import Extractor
from kse_edge.runtime.documents import load_document

question, files = sys.argv[1], [Path(name) for name in sys.argv[2:]]
shares = Extractor.load().compress(question, map(load_document, files), max_chars=200)
for file, sentences in zip(files, shares, strict=True):
    for sentence in sentences:
        print(f"[{file.name}] {sentence.text}")
