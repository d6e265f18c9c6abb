"""Write the answer to a request, from its texts' outcomes."""

from fastapi import Response

from kse_edge.runtime.options import Options
from kse_edge.runtime.output.escaping import as_json
from kse_edge.runtime.output.page import marked_article
from kse_edge.runtime.output.results import sentence_objects
from kse_edge.runtime.ranking.results import Ranking
from kse_edge.runtime.server.scheduler import Outcomes
from kse_edge.runtime.server.schemas import ExtractRequest


def json_answer(asked: ExtractRequest, outcomes: Outcomes) -> Response:
    options = asked.options()
    if asked.text is None:
        results = [_result(f"texts[{i}]", each, options) for i, each in enumerate(outcomes)]
        return _json({"results": results})
    if isinstance(outcomes[0], Exception):
        return _json({"detail": str(outcomes[0])}, 422)
    return _json(_result("text", outcomes[0], options))


def html_answer(asked: ExtractRequest, outcomes: Outcomes) -> Response:
    articles = []
    for outcome in outcomes:
        if isinstance(outcome, Exception):
            return _json({"detail": str(outcome)}, 422)
        articles.append(marked_article(outcome, asked.options()))
    return Response("".join(articles), media_type="text/html")


def _json(content: object, status: int = 200) -> Response:
    return Response(as_json(content), status, media_type="application/json")


def _result(source: str, outcome: Ranking | Exception, options: Options) -> dict[str, object]:
    if isinstance(outcome, Exception):
        return {"source": source, "error": str(outcome)}
    return {"source": source, "sentences": sentence_objects(outcome.select(options))}
