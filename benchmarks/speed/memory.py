"""Peak memory over a long stream of documents, in a process that does nothing else."""

import json
import random
import sys
import time
from pathlib import Path

from kse_edge import Extractor
from speed.bench import Bench
from speed.documents import Corpus
from speed.fresh import CAN_MEASURE, CANNOT_MEASURE_NOTE, run_module
from speed.launcher import mebibytes
from speed.report import Section, under

DOCUMENTS = 10_000
_READINGS = 10
# Log-normal lengths: half are under 200 characters, and one in a hundred is over 3,000.
_LOG_MEAN, _LOG_DEVIATION = 5.3, 1.2
_FLAT_PERCENT = 5


def memory_over_a_stream(bench: Bench) -> Section:
    section = Section(f"Peak memory over {DOCUMENTS:,} documents of mixed sizes")
    if not CAN_MEASURE:
        return Section(section.title, notes=[CANNOT_MEASURE_NOTE])
    sentences = bench.scratch / "sentences.json"
    sentences.write_text(json.dumps(bench.corpus.sentences))
    run = run_module(__name__, bench.cpu.folder, bench.cpu.threads, sentences, DOCUMENTS)
    section.rows = [json.loads(line) for line in run.output.splitlines()]
    for row in section.rows:
        row["growth_percent"] = 100 * (row["peak_MiB"] / section.rows[0]["peak_MiB"] - 1)
    section.rows[-1] |= under((section.rows[-1]["growth_percent"], _FLAT_PERCENT, "%"))
    section.notes.append("One call to extract_many. Growth is since the first reading.")
    return section


def _stream(bundle: str, threads: str, sentences: str, documents: str) -> None:
    import resource  # Windows has none

    corpus = Corpus([], json.loads(Path(sentences).read_bytes()))
    lengths = random.Random(0)
    texts = (
        corpus.text_of(round(lengths.lognormvariate(_LOG_MEAN, _LOG_DEVIATION)), first)
        for first in range(int(documents))
    )
    extractor = Extractor.load(bundle, threads=int(threads))
    start = time.perf_counter()
    for done, _ in enumerate(extractor.extract_many(texts), start=1):
        if done % (int(documents) // _READINGS) == 0:
            peak = mebibytes(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
            seconds = time.perf_counter() - start
            print(json.dumps({"documents": done, "seconds": seconds, "peak_MiB": peak}))


if __name__ == "__main__":
    _stream(*sys.argv[1:])
