"""How often an answer survives when ten passages are cut to a fifth."""

import random
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from speed.report import Section

from answering.sets import QuestionSet, percent, with_mean
from kse_edge import Extractor, KeySentence
from kse_edge.runtime.ranking.budget import Budget
from kse_edge.runtime.ranking.matching import Matches
from kse_edge.runtime.ranking.passages import Pool
from kse_edge.runtime.ranking.results import Ranking
from kse_edge.runtime.ranking.selection import Scored

PASSAGES = 10
SHARE = 0.2


def kept_answers(extractor: Extractor, sets: Sequence[QuestionSet]) -> Section:
    methods = {"kse-edge": extractor.compress, "bm25": partial(_compress_by_bm25, extractor)}
    rows = []
    for each in sets:
        outcomes = defaultdict(list)
        for case in each.cases:
            text, question = case
            passages = each.others(case, PASSAGES - 1)
            place = random.Random(text).randint(0, len(passages))
            passages.insert(place, text)
            max_chars = _share_of(sum(map(len, passages)))
            for name, compress in methods.items():
                kept = compress(question.query, passages, max_chars)[place]
                outcomes[name].append(any(question.answered_by([(s.start, s.end) for s in kept])))
            outcomes["truncation"] += question.answered_by([(0, _share_of(len(text)))])
        figures = {f"{name}_percent": percent(hits) for name, hits in outcomes.items()}
        rows.append({"set": each.name, "questions": len(each.cases), **figures})
    note = (
        f"The answering document stands at a random place among {PASSAGES - 1} others of its set. "
        "An answer is kept if any kept text overlaps it. Truncation keeps each one's first fifth."
    )
    return Section("Answers kept in a fifth of the text", with_mean(rows), [note])


def _share_of(chars: int) -> int:
    return max(1, int(SHARE * chars))


def _compress_by_bm25(
    extractor: Extractor, query: str, passages: list[str], max_chars: int
) -> list[list[KeySentence]]:
    pool = Pool(passages)
    matches = Matches(query, pool.candidates.texts, extractor.preparer.tokenizer.fold)
    scored = Scored(pool.candidates, matches.bm25().tolist(), prose_first=False)
    return pool.share_out(Ranking(scored), Budget(max_chars=max_chars))
