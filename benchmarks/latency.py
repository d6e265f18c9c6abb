"""Time kse-edge beside the other ways to run its model, on the CPU and on CUDA if there is one.

Prints Markdown tables, and writes latency.json and latency.png. A missed target is only shown;
scores that disagree make the exit status 1.
"""

import argparse
import json
import sys
import tempfile
from dataclasses import asdict
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from speed.asking import questions
from speed.bench import Bench
from speed.comparison import compare
from speed.contention import watch_contention
from speed.documents import sample_corpus, user_corpus
from speed.files import file_reading
from speed.machine import describe_machine, installed_versions, summarise
from speed.memory import memory_over_a_stream
from speed.overhead import share_outside_graphs
from speed.peak import compare_with_peak
from speed.peers import LABELS
from speed.processes import cold_start, long_documents
from speed.throughput import many_against_loop

from kse_edge import Extractor
from kse_edge.runtime.checks import check_positive
from kse_edge.runtime.output import console

SECTIONS = {
    "peers": compare,
    "peak": compare_with_peak,
    "cold": cold_start,
    "long": long_documents,
    "questions": questions,
    "files": file_reading,
    "many": many_against_loop,
    "overhead": share_outside_graphs,
    "memory": memory_over_a_stream,
}
DEFAULT_SECTIONS = [name for name in SECTIONS if name != "memory"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("documents", nargs="*", type=Path, help="your own files, instead of the samples")
    add("--model", metavar="BUNDLE", help="a bundle's folder or hub id (default: the bundled one)")
    add("--checkpoint", help="give the peers these fp32 weights, to see the error of our int8")
    add("--threads", type=int, metavar="N", help="for every contender (default: the usable cores)")
    add("--peers", nargs="*", choices=LABELS, default=list(LABELS), help="default: all")
    add("--rounds", type=int, default=4, metavar="N", help="turns for each contender (default: 4)")
    add("--only", nargs="+", choices=SECTIONS, help="default: all but memory, which takes minutes")
    add(
        "--output",
        type=Path,
        default=Path("build/latency"),
        metavar="FOLDER",
        help="for the JSON and the plot (default: %(default)s)",
    )
    return parser.parse_args()


def run(arguments: argparse.Namespace) -> list[str]:
    """Returns the failures."""
    check_positive("--rounds", arguments.rounds)
    extractor = Extractor.load(arguments.model, "cpu", arguments.threads)
    paths = arguments.documents
    corpus = user_corpus(extractor, paths) if paths else sample_corpus(extractor)
    arguments.output.mkdir(parents=True, exist_ok=True)
    results = describe_run(arguments, extractor)
    print(f"# {results['model']} model on {summarise(results['hardware'])}\n", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(
            extractor,
            corpus,
            paths,
            arguments.rounds,
            list(dict.fromkeys(arguments.peers)),
            arguments.checkpoint,
            Path(scratch),
        )
        for name in arguments.only or DEFAULT_SECTIONS:
            section = watch_contention(partial(SECTIONS[name], bench))
            print(section.render(), flush=True)
            results["sections"][name] = asdict(section)
    save(results, arguments.output)
    return [failure for each in results["sections"].values() for failure in each["failures"]]


def describe_run(arguments: argparse.Namespace, extractor: Extractor) -> dict[str, Any]:
    return {
        "model": extractor.folder.name,
        "layout": extractor.manifest.layout,
        "precision": extractor.manifest.precision,
        "peer_weights": "checkpoint" if arguments.checkpoint else "bundle",
        "rounds": arguments.rounds,
        "hardware": describe_machine(extractor),
        "versions": installed_versions(),
        "sections": {},
    }


def save(results: dict[str, Any], folder: Path) -> None:
    path = folder / "latency.json"
    path.write_text(json.dumps(results, indent=1) + "\n", encoding="utf-8")
    console.report(f"Wrote {path}")
    if find_spec("matplotlib") is None:
        console.report("Skipped the plot: it needs matplotlib.")
        return
    from speed.plot import draw

    if draw(results, path.with_suffix(".png")):
        console.report(f"Wrote {path.with_suffix('.png')}")


def main() -> None:
    try:
        failures = run(parse_arguments())
    except (ValueError, OSError, ImportError) as error:
        failures = [console.describe(error)]
    for failure in failures:
        console.report(failure)
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
