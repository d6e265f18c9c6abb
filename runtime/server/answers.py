"""The API's answer: the command line's JSON."""

from kse_edge.runtime.options import Options
from kse_edge.runtime.output.escaping import as_json
from kse_edge.runtime.output.results import entry_object, sentence_objects
from kse_edge.runtime.records.entry import Entry
from kse_edge.runtime.server.jobs import Job, Outcome


def write_json(job: Job, outcomes: list[Outcome]) -> bytes:
    results = [_result(*each, job.options) for each in zip(job.entries, outcomes, strict=True)]
    return as_json({"results": results} if job.is_batch else results[0]).encode()


def _result(entry: Entry, outcome: Outcome, options: Options) -> dict[str, object]:
    if isinstance(outcome, str):
        return entry_object(entry, error=outcome)
    return entry_object(entry, sentences=sentence_objects(outcome.select(options)))
