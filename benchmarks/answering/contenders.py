"""Accuracy, time, memory and size of each contender, in a process that does nothing else."""

import json
import pickle
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from speed.fresh import CAN_MEASURE, CANNOT_MEASURE_NOTE, run_module
from speed.report import Row, Section

from answering.sets import Case, QuestionSet, percent, with_mean
from kse_edge import Extractor
from kse_edge.runtime.evaluation.rankers import BM25, Answerer, Model

HUB_IDS = {
    "bi-encoder": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "cross-encoder": "cross-encoder/ms-marco-MiniLM-L6-v2",
}
CONTENDERS = ["kse-edge", "bm25", *HUB_IDS]
_NEEDED_FILES = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]
_NOTES = [
    "Accuracy: the share of questions whose first pick overlaps an answer. All contenders get the "
    "same questions, sentences and threads. Times include splitting, but not loading or a warm-up.",
    "New text: the first question on each document. Later ones are cheap for the bi-encoder, "
    "which alone keeps its work on a document.",
    f"bi-encoder: {HUB_IDS['bi-encoder']}. cross-encoder: {HUB_IDS['cross-encoder']}, on the "
    "English sets only. Both read every sentence, in batches sorted by length, with transformers "
    "on torch in fp32. A quantised export would be smaller and faster.",
    "Peak memory is the whole process's, with its libraries. Size is that of the model's files.",
]


def compare(extractor: Extractor, sets: Sequence[QuestionSet], names: Sequence[str]) -> Section:
    section = Section("The first pick, beside other methods")
    if not CAN_MEASURE:
        return Section(section.title, notes=[CANNOT_MEASURE_NOTE])
    english = [each for each in sets if each.is_english]
    for name in dict.fromkeys(names):
        if chosen := english if name == "cross-encoder" else sets:
            rows, costs = _run(name, extractor, chosen)
            on_english = [row for row, each in zip(rows, chosen, strict=True) if each.is_english]
            rows = with_mean(rows) if len(chosen) == len(sets) else rows
            if len(english) < len(sets):
                rows += with_mean(on_english, "mean, English")[len(on_english) :]
            rows[0] |= costs
            section.rows += rows
    section.notes += _NOTES
    return section


def _run(name: str, extractor: Extractor, sets: Sequence[QuestionSet]) -> tuple[list[Row], Row]:
    if name in HUB_IDS:
        from huggingface_hub import snapshot_download

        folder = Path(snapshot_download(HUB_IDS[name], allow_patterns=_NEEDED_FILES))
        files = [folder / each for each in _NEEDED_FILES]
    else:
        folder = extractor.folder.resolve()
        files = [] if name == "bm25" else list(filter(Path.is_file, folder.iterdir()))
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch, "cases.pickle")
        work.write_bytes(pickle.dumps([(each.name, each.cases) for each in sets]))
        process = run_module(__name__, name, folder, extractor.threads, work)
    size = sum(file.stat().st_size for file in files) / 1e6
    rows = [{"contender": name, **json.loads(line)} for line in process.output.splitlines()]
    return rows, {"peak_MiB": process.peak_mib, "size_MB": size}


def _open(name: str, folder: str, threads: int) -> Answerer:
    if name == "kse-edge":
        return Model(Extractor.load(folder, threads=threads))
    if name == "bm25":
        return BM25()
    import torch

    from answering.peers import BiEncoder, CrossEncoder

    torch.set_num_threads(threads)
    return (BiEncoder if name == "bi-encoder" else CrossEncoder)(folder)


def _measure(answerer: Answerer, cases: Sequence[Case]) -> Row:
    answerer.answer("This text warms the model up. It is not timed.", ["What is timed?"])
    hits, times = [], []
    first_times: dict[str, float] = {}
    for text, question in cases:
        start = time.perf_counter()
        [pick] = answerer.answer(text, [question.query])
        times.append(1000 * (time.perf_counter() - start))
        first_times.setdefault(text, times[-1])
        hits.append(pick is not None and question.answered_by([pick])[0])
    return {
        "questions": len(cases),
        "accuracy": percent(hits),
        "ms_a_question": fmean(times),
        "ms_on_a_new_text": fmean(first_times.values()),
    }


def _work(name: str, folder: str, threads: str, work: str) -> None:
    answerer = _open(name, folder, int(threads))
    for set_name, cases in pickle.loads(Path(work).read_bytes()):
        print(json.dumps({"set": set_name, **_measure(answerer, cases)}))


if __name__ == "__main__":
    _work(*sys.argv[1:])
