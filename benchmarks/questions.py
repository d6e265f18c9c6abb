"""Measure the answers to questions: accuracy and cost beside other methods, scores and `compress`.

The files are question files, as for `kse-edge evaluate`. The neural peers come from the hub.
"""

import argparse
import sys
from functools import partial
from pathlib import Path

from answering.compression import kept_answers
from answering.contenders import CONTENDERS, compare
from answering.scores import calibration, silence
from answering.sets import QuestionSet
from answering.times import on_a_long_document, over_passages
from speed.contention import watch_contention
from speed.machine import describe_machine, installed_versions, summarise

from kse_edge import Extractor
from kse_edge.runtime.checks import check_positive
from kse_edge.runtime.output import console

SECTIONS = {
    "peers": compare,
    "calibration": calibration,
    "silence": silence,
    "compress": kept_answers,
    "passages": over_passages,
    "long": on_a_long_document,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("files", nargs="+", type=Path, help="documents with questions; each file is a set")
    add("--model", metavar="BUNDLE", help="a bundle's folder or hub id (default: the bundled one)")
    add("--limit", type=int, metavar="N", help="questions of each set, at random (default: all)")
    add("--threads", type=int, metavar="N", help="for every contender (default: the usable cores)")
    add("--contenders", nargs="+", choices=CONTENDERS, default=CONTENDERS, help="default: all")
    add("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS), help="default: all")
    return parser.parse_args()


def run(arguments: argparse.Namespace) -> None:
    if arguments.limit is not None:
        check_positive("--limit", arguments.limit)
    sets = [QuestionSet.read(path, arguments.limit) for path in arguments.files]
    extractor = Extractor.load(arguments.model, "cpu", arguments.threads)
    print(f"# {extractor.folder.name} model on {summarise(describe_machine(extractor))}\n")
    print(", ".join(map(" ".join, installed_versions().items())) + "\n", flush=True)
    sections = SECTIONS | {"peers": partial(compare, names=arguments.contenders)}
    for name in dict.fromkeys(arguments.only):
        print(watch_contention(partial(sections[name], extractor, sets)).render(), flush=True)


if __name__ == "__main__":
    try:
        run(parse_arguments())
    except (ValueError, OSError, ImportError) as error:
        console.report(console.describe(error))
        sys.exit(1)
