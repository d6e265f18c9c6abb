"""The time of a question over retrieved passages, and where it goes on a long document."""

import time
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

import numpy as np
from speed.report import Section, under

from answering.compression import PASSAGES, SHARE
from answering.sets import QuestionSet
from kse_edge import Extractor
from kse_edge.runtime.ranking.budget import Budget
from kse_edge.runtime.ranking.tasks import start_inquiry
from kse_edge.runtime.tokens.candidates import Candidates

PASSAGE_CHARS = 500
LONG_CHARS = 200_000
_TARGET_MS = 50
_PASSAGE_QUESTIONS, _LONG_QUESTIONS = 50, 5
_STAGES = ("splitting", "matching", "model", "choosing")


def over_passages(extractor: Extractor, sets: Sequence[QuestionSet]) -> Section:
    section = Section(f"A question over {PASSAGES} passages of {PASSAGE_CHARS} characters")
    chars = PASSAGES * PASSAGE_CHARS
    for each in sets:
        times = []
        for case in [each.cases[0], *each.cases[:_PASSAGE_QUESTIONS]]:
            answer_start = case.question.answers[0][0]
            own = case.text[answer_start - answer_start % PASSAGE_CHARS :][:PASSAGE_CHARS]
            text = "\n".join([own, *each.others(case, 100)])[:chars]
            passages = [text[at : at + PASSAGE_CHARS] for at in range(0, chars, PASSAGE_CHARS)]
            start = time.perf_counter()
            extractor.compress(case.question.query, passages, int(SHARE * chars))
            times.append(1000 * (time.perf_counter() - start))
        p50, p95 = map(float, np.percentile(times[1:], [50, 95]))
        row = {"set": each.name, "characters": len(text), "p50_ms": p50, "p95_ms": p95}
        section.rows.append(row | under((p50, _TARGET_MS, " ms")))
    section.notes.append(
        "All of compress, to a fifth, after a warm-up. The first passage is the part of the "
        "question's document in which its answer starts. The rest are cut from other documents."
    )
    return section


def on_a_long_document(extractor: Extractor, sets: Sequence[QuestionSet]) -> Section:
    section = Section("A question on one long document")
    for each in sets:
        text = "\n\n".join(each.texts)[:LONG_CHARS]
        runs = [_stages(extractor, text, x.question.query) for x in each.cases[:_LONG_QUESTIONS]]
        seconds = dict(zip(_STAGES, map(median, zip(*runs, strict=True)), strict=True))
        total = sum(seconds.values())
        shares = {f"{stage}_percent": 100 * spent / total for stage, spent in seconds.items()}
        section.rows.append({"set": each.name, "characters": len(text), "ms": 1e3 * total} | shares)
    section.notes.append(
        f"The set's documents, joined. Each stage is the median over up to {_LONG_QUESTIONS} "
        "questions. Matching includes the shortlist and its tokens."
    )
    return section


def _stages(extractor: Extractor, text: str, query: str) -> list[float]:
    """The steps of `extract`, with a clock between them."""
    marks = [time.perf_counter()]
    candidates = Candidates.of(text)
    _ = candidates.texts  # made on first use
    marks.append(time.perf_counter())
    task = start_inquiry(extractor.preparer, candidates, query)
    marks.append(time.perf_counter())
    while not task.is_done:
        extractor.step([task])
    marks.append(time.perf_counter())
    task.ranking().select(Budget())
    marks.append(time.perf_counter())
    return [end - start for start, end in pairwise(marks)]
