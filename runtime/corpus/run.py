"""Stream every document through the model and into its destination."""

import sys
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from kse_edge import __version__
from kse_edge.runtime.corpus.destinations import Destination, open_destination
from kse_edge.runtime.corpus.entries import read_entries
from kse_edge.runtime.corpus.inputs import Inputs
from kse_edge.runtime.corpus.journal import Tally
from kse_edge.runtime.corpus.progress import Progress
from kse_edge.runtime.extractor import Extractor
from kse_edge.runtime.options import Options
from kse_edge.runtime.output.console import report
from kse_edge.runtime.output.escaping import as_line
from kse_edge.runtime.output.formats import Format
from kse_edge.runtime.ranking.results import Ranking
from kse_edge.runtime.records.entry import Entry
from kse_edge.runtime.tokens.request import Request

SOME_FAILED = 3


def extract_corpus(
    extractor: Extractor, inputs: Inputs, options: Options, form: Format, output: Path | None
) -> int:
    """Write the results, report the failures, and return the exit status."""
    job = (__version__, extractor.manifest, extractor.provider, options, form.name)
    with open_destination(output, job) as destination:
        entries = read_entries(inputs)
        destination.skip_done(entries)
        tally = destination.tally
        for failure in tally.first_failures:
            report(failure)
        with closing(Progress(inputs, tally.done)) as progress:
            for entry, outcome in rank_entries(extractor, entries, options):
                if isinstance(outcome, str) or (output is None and sys.stdout.isatty()):
                    progress.make_room()
                _deliver(entry, outcome, options, form, destination)
                progress.advance()
        destination.finish(_ending(form, tally))
    if tally.failed and tally.done > 1:
        report(f"{tally.failed:,} of {tally.done:,} documents failed.")
    return 0 if not tally.failed else SOME_FAILED if tally.succeeded else 1


def rank_entries(
    extractor: Extractor, entries: Iterator[Entry], options: Options
) -> Iterator[tuple[Entry, Ranking | str]]:
    """Each entry with its ranking, or with the reason why it has none."""
    waiting: deque[Entry] = deque()

    def requests() -> Iterator[Request]:
        for entry in entries:
            waiting.append(entry)
            yield options.request(entry.document)

    for outcome in extractor.try_rank_many(requests(), may_block=True):
        entry = waiting.popleft()
        yield entry, entry.error or (str(outcome) if isinstance(outcome, Exception) else outcome)


def _deliver(
    entry: Entry, outcome: Ranking | str, options: Options, form: Format, destination: Destination
) -> None:
    failure, text = None, ""
    if isinstance(outcome, str):
        failure = as_line(f"{entry.place}: {outcome}")
        report(failure)
    else:
        lead = form.separator if destination.tally.succeeded else form.opening
        text = lead + form.render(entry, outcome, options)
    destination.tally.count(failure)
    destination.add(entry, text)


def _ending(form: Format, tally: Tally) -> str:
    if tally.succeeded:
        return form.closing
    return "" if tally.failed else form.opening + form.closing
