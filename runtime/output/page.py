"""A document as HTML: its key sentences marked, and the rest shaded by score."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from kse_edge.runtime.output.escaping import as_html, as_json
from kse_edge.runtime.ranking.budget import Budget
from kse_edge.runtime.ranking.results import KeySentence, Ranking
from kse_edge.runtime.splitting import unwrap

STYLE_FILE = Path(__file__).with_name("page.css")
PAGE_CLOSING = "</main>\n</body>\n</html>\n"
_SHADES = 5
_LEGEND = (
    '<p class="legend"><b>key sentence</b> lower score '
    + "".join(f'<i class="shade{shade}"></i>' for shade in range(_SHADES))
    + " higher</p>"
)


def page_opening() -> str:
    return f"""<!doctype html>
<html>
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Key sentences</title>
<style>
{STYLE_FILE.read_text("utf-8")}</style>
</head>
<body>
<main>
"""


def marked_article(
    ranking: Ranking,
    budget: Budget,
    title: str = "",
    fields: Mapping[str, object] | None = None,
) -> str:
    chosen = ranking.select(budget)
    candidates = ranking.select(Budget(top_k=None, order="document"))
    items = (f'<li value="{each.rank}">{as_html(unwrap(each.text))}</li>' for each in chosen)
    parts = [
        "<article>",
        f"<h2>{as_html(title)}</h2>" if title else "",
        f'<p class="fields">{as_html(as_json(fields))}</p>' if fields else "",
        f"<ol>{''.join(items)}</ol>" if chosen else "<p>No sentences.</p>",
        f'<div class="document">{"".join(_marked(ranking.text, chosen, candidates))}</div>',
        f"{_LEGEND}</article>\n",
    ]
    return "\n".join(filter(None, parts))


def _marked(
    text: str, chosen: Sequence[KeySentence], candidates: Sequence[KeySentence]
) -> Iterator[str]:
    ranks = {each.start: each.rank for each in chosen}
    # Shades follow the order of the scores, whose scale differs from model to model.
    scores = sorted(each.score for each in candidates if each.start not in ranks)
    position = 0
    for each in candidates:
        yield as_html(text[position : each.start])
        rest = f'title="score {each.score:.2f}">{as_html(each.text)}'
        if each.start in ranks:
            yield f'<mark data-rank="{ranks[each.start]}" {rest}</mark>'
        else:
            shade = _SHADES * bisect_left(scores, each.score) // len(scores)
            yield f'<span class="shade{shade}" {rest}</span>'
        position = each.end
    yield as_html(text[position:])
