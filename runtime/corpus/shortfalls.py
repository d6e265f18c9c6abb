"""Say why a document gave no sentence."""

from kse_edge.runtime.corpus.journal import Tally
from kse_edge.runtime.output.console import report
from kse_edge.runtime.output.escaping import as_line
from kse_edge.runtime.output.formats import Result

_MOST_NAMED = 20


def report_shortfall(result: Result, tally: Tally, is_corpus: bool) -> None:
    """In a corpus the first few are named, and those that only score too low are just counted."""
    tally.empty += 1
    options, scored = result.options, result.ranking.scored
    spans = scored.candidates.spans
    lengths = [end - start for start, end, is_context in spans if not is_context]
    shortest = min(lengths or [end - start for start, end, _ in spans], default=0)
    if not spans:
        cause = "it has no sentences"
    elif options.max_chars and shortest > options.max_chars:
        cause = (
            f"no {options.unit} fits --max-chars {options.max_chars}; the shortest has {shortest}"
        )
    elif is_corpus:
        return
    elif options.min_score is not None:
        fitting = " that fits" * bool(options.max_chars)
        cause = f"no {options.unit}{fitting} reaches --min-score {options.min_score:g}"
    else:
        cause = f"no {options.unit} is within the limits"
    if tally.empty <= _MOST_NAMED:
        report(as_line(f"{result.entry.place}: {cause}."))
