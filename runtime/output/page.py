"""A document as HTML, for the report and the server's page: its key sentences, listed and
marked, and the rest shaded by score.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import median

from kse_edge.runtime.options import Options
from kse_edge.runtime.output.escaping import as_json
from kse_edge.runtime.output.markup import html_text, label
from kse_edge.runtime.output.wording import Language, Words, language_of
from kse_edge.runtime.ranking.results import KeySentence, Ranking
from kse_edge.runtime.ranking.selection import Scored
from kse_edge.runtime.splitting import unwrap
from kse_edge.runtime.tokens.candidates import Candidates

_SHADES = 5
_BLANK_LINES = re.compile(r"\n\s*\n")
# A question's best sentence is shown with a warning if it is less likely than this to answer.
_DOUBTFUL_SCORE = 0.1

_KEY_SENTENCES = Words("Key sentences", "关键句")
_QUESTION = Words("Question: ", "问题：")
_NOTHING = Words("No sentences were found.", "没有找到句子。")
_DOUBT = Words(
    "No sentence clearly answers this. These come closest.",
    "没有哪一句明确回答了这个问题，以下是最接近的。",
)
_MARKED = Words("chosen", "已选出")
_SHADED = Words("bluer is more important", "越蓝越重要")
_SHADED_FOR_QUESTION = Words("bluer is more relevant", "越蓝越相关")


def marked_article(
    ranking: Ranking,
    options: Options,
    title: str = "",
    fields: Mapping[str, object] | None = None,
    number: int = 0,
) -> str:
    """`number` keeps the anchors of one page's articles apart."""
    chosen, anchor = ranking.select(options), article_anchor(number)
    described = _describe(fields or {})
    # An empty document or cell takes the language of what is around it.
    language = language_of(ranking.text.strip() or title + described)
    if _count_sections(ranking.scored.candidates) < 2:  # a title, which places nothing
        chosen = [replace(each, section=None) for each in chosen]
    parts = [
        f'<article id="{anchor}" lang="{language}">',
        f"<h2>{html_text(title)}</h2>" if title else "",
        f'<p class="fields">{html_text(described)}</p>' if fields else "",
        f'<div class="keys">{_keys(chosen, options.query, anchor, language)}</div>',
        f'<div class="text">{_legend(options.query, language) if chosen else ""}',
        f'<div class="document">{"".join(_marked(ranking.scored, chosen, anchor))}</div>',
        "</div></article>\n",
    ]
    return "\n".join(filter(None, parts))


def article_anchor(number: int) -> str:
    return f"d{number}"


def _count_sections(candidates: Candidates) -> int:
    """Those that hold prose."""
    owned = zip(candidates.spans, candidates.owners, strict=True)
    return len({candidates.sections[owner] for span, owner in owned if not span.heading})


def _describe(fields: Mapping[str, object]) -> str:
    return " · ".join(
        f"{name}: {value if isinstance(value, str) else as_json(value)}"
        for name, value in fields.items()
    )


def _keys(chosen: Sequence[KeySentence], query: str | None, anchor: str, language: Language) -> str:
    heading = label(_QUESTION if query else _KEY_SENTENCES, language) + html_text(query or "")
    doubtful = query and all(each.score < _DOUBTFUL_SCORE for each in chosen)
    note = _NOTHING if not chosen else _DOUBT if doubtful else None
    items = "\n".join(_item(each, anchor, language) for each in chosen)
    remark = f'<p class="note">{label(note, language)}</p>' if note else ""
    return f"<h3>{heading}</h3>{remark}<ol>{items}</ol>"


def _item(sentence: KeySentence, anchor: str, language: Language) -> str:
    rank, places = sentence.rank, " · ".join(_places(sentence, language))
    return (
        f'<li value="{rank}"><a id="{anchor}-key{rank}" href="#{anchor}-mark{rank}" '
        f'draggable="false">{html_text(unwrap(sentence.text))}</a>'
        f"{f'<small>{places}</small>' if places else ''}</li>"
    )


def _places(sentence: KeySentence, language: Language) -> Iterator[str]:
    if sentence.page:
        yield label(Words(f"page {sentence.page}", f"第 {sentence.page} 页"), language)
    if sentence.time:
        minutes, seconds = divmod(int(sentence.time[0]), 60)
        yield f"{minutes // 60}:{minutes % 60:02}:{seconds:02}".removeprefix("0:")
    if sentence.section:
        yield html_text(sentence.section)


def _legend(query: str | None, language: Language) -> str:
    swatches = "".join(f'<i class="shade{shade}"></i>' for shade in range(1, _SHADES))
    shaded = label(_SHADED_FOR_QUESTION if query else _SHADED, language)
    return f'<p class="legend"><b>{label(_MARKED, language)}</b>{swatches} {shaded}</p>'


def _marked(scored: Scored, chosen: Sequence[KeySentence], anchor: str) -> Iterator[str]:
    candidates = scored.candidates
    text, ranks = candidates.document.text, {each.start: each.rank for each in chosen}
    scores = [scored.shown(score) for score in scored.scores]
    shades = _shades(scores, [span.heading for span in candidates.spans])
    position = 0
    for index, (start, end, _) in enumerate(candidates.spans):
        yield _between(text[position:start])
        is_heading = candidates.sentences[candidates.owners[index]].kind == "heading"
        style = "heading" if is_heading else f"shade{shades[index]}"
        rest = f'class="{style}" title="{scores[index]:.2f}">{html_text(text[start:end])}'
        if rank := ranks.get(start):
            link = f'id="{anchor}-mark{rank}" href="#{anchor}-key{rank}" draggable="false"'
            yield f'<a {link}><mark data-rank="{rank}" {rest}</mark></a>'
        else:
            yield f"<span {rest}</span>"
        position = end
    yield _between(text[position:])


def _shades(scores: Sequence[float], is_context: Sequence[bool]) -> list[int]:
    """Even steps from the median of the prose to its best, since scales differ between models."""
    prose = [score for score, context in zip(scores, is_context, strict=True) if not context]
    low, high = (median(prose), max(prose)) if prose else (0, 0)
    return [
        0 if context or score <= low else round((_SHADES - 1) * (score - low) / (high - low))
        for score, context in zip(scores, is_context, strict=True)
    ]


def _between(text: str) -> str:
    return _BLANK_LINES.sub(r'<span class="gap">\g<0></span>', html_text(text)) if text else ""
