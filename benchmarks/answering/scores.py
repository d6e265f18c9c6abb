"""Whether a score is the probability that it claims to be."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from speed.report import Section

from answering.sets import QuestionSet, percent, with_mean
from kse_edge import Extractor

MIN_SCORE = 0.5


def calibration(extractor: Extractor, sets: Sequence[QuestionSet]) -> Section:
    bins: defaultdict[float, list[tuple[float, bool]]] = defaultdict(list)
    for text, question in (case for each in sets for case in each.cases):
        found = extractor.extract(text, None, query=question.query)
        hits = question.answered_by([(each.start, each.end) for each in found])
        for sentence, hit in zip(found, hits, strict=True):
            bins[round(sentence.score, 1)].append((sentence.score, hit))
    rows = [
        {
            "score_near": f"{centre:.1f}",
            "sentences": len(scored),
            "mean_score_percent": 100 * fmean(score for score, _ in scored),
            "answer_percent": percent([hit for _, hit in scored]),
        }
        for centre, scored in sorted(bins.items())
    ]
    note = "Every sentence of each question's own document, by its score to one decimal."
    return Section("Calibration", rows, [note])


def silence(extractor: Extractor, sets: Sequence[QuestionSet]) -> Section:
    rows = []
    for each in (each for each in sets if len(each.texts) > 1):
        silent, kept = [], []
        for case in each.cases:
            own, other = extractor.extract_many(
                [case.text, *each.others(case, 1)], query=case.question.query, min_score=MIN_SCORE
            )
            silent.append(not other)
            kept.append(any(case.question.answered_by([(one.start, one.end) for one in own])))
        rows.append(
            {
                "set": each.name,
                "questions": len(each.cases),
                "nothing_from_another_percent": percent(silent),
                "answer_from_its_own_percent": percent(kept),
            }
        )
    note = "The other document is drawn at random from the set, and is taken to hold no answer."
    return Section(f"What min_score={MIN_SCORE} returns", with_mean(rows), [note])
