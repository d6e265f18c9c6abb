"""Questions, on texts of every size."""

from kse_edge import Extractor
from speed.bench import Bench, our_name
from speed.documents import ARTICLE_CHARS, DOCUMENT_CHARS
from speed.processes import LONG_CHARS
from speed.report import Section
from speed.timing import Call, interleave

_PASSAGES, _PASSAGE_CHARS = 10, 500
_QUESTION_CHARS = 16
_QUESTIONS = 8


def questions(bench: Bench) -> Section:
    section = Section("Latency per question")
    for extractor in bench.extractors:
        for work, timings in interleave(_calls(bench, extractor), _QUESTIONS, bench.rounds).items():
            row = {"work": work, "contender": our_name(extractor)}
            section.rows.append(row | timings.latency())
    section.notes.append(f"A question is the first {_QUESTION_CHARS} characters of a sentence.")
    return section


def _calls(bench: Bench, extractor: Extractor) -> dict[str, Call]:
    corpus = bench.corpus
    asked = [text[:_QUESTION_CHARS] for text in corpus.texts_of(_QUESTION_CHARS, _QUESTIONS)]
    passages = [corpus.text_of(_PASSAGE_CHARS, 9 * index) for index in range(_PASSAGES)]
    room = _PASSAGES * _PASSAGE_CHARS // 5

    def ask(chars: int) -> Call:
        text = corpus.text_of(chars)
        return lambda index: extractor.extract(text, query=asked[index])

    sizes = (ARTICLE_CHARS, DOCUMENT_CHARS, LONG_CHARS[-1])
    return {f"{chars:,} characters": ask(chars) for chars in sizes} | {
        f"compress, {_PASSAGES} passages of {_PASSAGE_CHARS} characters": (
            lambda index: extractor.compress(asked[index], passages, room)
        )
    }
