"""`extract_many` against a loop over `extract`."""

from kse_edge import Extractor
from kse_edge.runtime.tokens.request import Unit
from speed.bench import Bench, our_name
from speed.documents import ARTICLE_CHARS, SHORT_CHARS
from speed.report import Row, Section, at_least
from speed.timing import interleave

# Short texts and articles in one call. A GPU needs many to reach its stride.
_COUNTS = {"cpu": (64, 6), "cuda": (1024, 1024)}
_SHORT_GAIN_TARGET = 1.3
_H100_ARTICLES_TARGET = 1000


def many_against_loop(bench: Bench) -> Section:
    section = Section("extract_many against a loop over extract")
    for extractor in bench.extractors:
        short_count, article_count = _COUNTS[extractor.provider]
        short_texts = bench.corpus.texts_of(SHORT_CHARS, short_count)
        articles = bench.corpus.texts_of(ARTICLE_CHARS, article_count)
        short = _row(bench, extractor, "short texts", short_texts, "clause")
        news = _row(bench, extractor, "news articles", articles, "sentence")
        if bench.is_default_model and extractor.provider == "cpu":
            short |= at_least(short["gain"], _SHORT_GAIN_TARGET, "x")
        elif bench.is_default_model:
            news |= at_least(news["many_per_s"], _H100_ARTICLES_TARGET, "/s on an H100")
        section.rows += [short, news]
    return section


def _row(bench: Bench, extractor: Extractor, name: str, texts: list[str], unit: Unit) -> Row:
    calls = {
        "loop": lambda _: [extractor.extract(text, unit=unit) for text in texts],
        "many": lambda _: list(extractor.extract_many(texts, unit=unit)),
    }
    loop, many = interleave(calls, 1, bench.rounds).values()
    return {
        "work": f"{name}, {unit}s",
        "contender": our_name(extractor),
        "texts": len(texts),
        "mean_characters": sum(map(len, texts)) // len(texts),
        "loop_per_s": len(texts) * loop.per_second(),
        "many_per_s": len(texts) * many.per_second(),
        "gain": many.speedup_over(loop),
    }
