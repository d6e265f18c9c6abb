"""Stream every document through the model and into its destination."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path

from kse_edge import __version__
from kse_edge.runtime.corpus.arrivals import arrivals
from kse_edge.runtime.corpus.destinations import Destination, open_destination
from kse_edge.runtime.corpus.entries import read_entries
from kse_edge.runtime.corpus.inputs import Inputs
from kse_edge.runtime.corpus.journal import Tally
from kse_edge.runtime.corpus.progress import Progress
from kse_edge.runtime.corpus.shortfalls import report_shortfall
from kse_edge.runtime.extractor import Extractor
from kse_edge.runtime.options import Options
from kse_edge.runtime.output.console import report
from kse_edge.runtime.output.escaping import as_line
from kse_edge.runtime.output.formats import Format, Result
from kse_edge.runtime.ranking.results import Ranking
from kse_edge.runtime.records.entry import Entry
from kse_edge.runtime.tokens.request import Request

SOME_FAILED = 3


def extract_corpus(
    extractor: Extractor, inputs: Inputs, options: Options, form: Format, output: Path | None
) -> int:
    """Write the results, report the failures, and return the exit status."""
    job = (
        __version__,
        asdict(extractor.manifest),
        extractor.provider,
        options,
        inputs.query_field,
        form.name,
    )
    with open_destination(output, job) as destination:
        entries = read_entries(inputs)
        destination.skip_done(entries)
        tally = destination.tally
        for failure in tally.first_failures:
            report(failure)
        with closing(Progress(inputs, tally.done)) as progress:
            ranked = rank_entries(extractor, entries, options, inputs.any_live, progress.show_share)
            for entry, outcome in ranked:
                if isinstance(outcome, str):
                    progress.make_room()
                    _deliver_failure(entry, outcome, form, destination)
                else:
                    result = Result.of(entry, outcome, _options_for(entry, options), tally.done)
                    if not result.chosen or (output is None and sys.stdout.isatty()):
                        progress.make_room()
                    if not result.chosen:
                        report_shortfall(result, tally, inputs.is_corpus)
                    _deliver(result, form, destination)
                progress.advance()
        destination.finish(_ending(form, tally))
    if tally.empty and inputs.is_corpus:
        report(f"{tally.empty:,} of {tally.done:,} documents gave no sentence.")
    if tally.failed and tally.done > 1:
        report(f"{tally.failed:,} of {tally.done:,} documents failed.")
    return 0 if not tally.failed else SOME_FAILED if tally.succeeded else 1


def rank_entries(
    extractor: Extractor,
    entries: Iterator[Entry],
    options: Options,
    is_live: bool = False,
    progress: Callable[[float], object] | None = None,
) -> Iterator[tuple[Entry, Ranking | str]]:
    """Each entry with its ranking, or with the reason why it has none."""
    waiting: deque[Entry] = deque()

    def requests(group: Iterable[Entry]) -> Iterator[Request]:
        for entry in group:
            waiting.append(entry)
            yield _options_for(entry, options).request(entry.document)

    for group in arrivals(entries) if is_live else [entries]:
        for outcome in extractor.try_rank_many(requests(group), not is_live, progress):
            entry = waiting.popleft()
            yield (
                entry,
                entry.error or (str(outcome) if isinstance(outcome, Exception) else outcome),
            )


def _options_for(entry: Entry, options: Options) -> Options:
    return options if entry.query is None else replace(options, query=entry.query)


def _deliver(result: Result, form: Format, destination: Destination) -> None:
    lead = form.separator if _is_open(form, destination.tally) else form.opening(result.entry)
    text = lead + form.render(result)
    destination.tally.count(None)
    destination.add(result.entry, text)


def _deliver_failure(entry: Entry, reason: str, form: Format, destination: Destination) -> None:
    failure, text = as_line(f"{entry.place}: {reason}"), ""
    report(failure)
    if form.failure:
        lead = form.separator if _is_open(form, destination.tally) else form.opening(entry)
        text = lead + form.failure(entry, reason)
    destination.tally.count(failure)
    destination.add(entry, text)


def _is_open(form: Format, tally: Tally) -> bool:
    return bool(tally.done if form.failure else tally.succeeded)


def _ending(form: Format, tally: Tally) -> str:
    if _is_open(form, tally):
        return form.closing
    return "" if tally.failed else form.opening(Entry("")) + form.closing
