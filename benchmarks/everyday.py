"""How often the first choice is a key sentence, and how often junk or an echo reaches the top 3.

    python benchmarks/everyday.py [PAIRS...]

A pair's summary lists its key sentences. The default files are model-written and model-labelled.
"""

from collections.abc import Callable, Sequence
from itertools import cycle
from pathlib import Path
from typing import Annotated

import typer

from kse_edge import Extractor
from kse_edge.runtime.evaluation.rankers import sentences
from kse_edge.runtime.evaluation.report import markdown_table
from kse_edge.runtime.records.pairs import Pair, read_pairs

DATA = Path(__file__).with_name("data")


def first_choices(pairs: Sequence[Pair], choose: Callable[[str], str]) -> str:
    right = sum(choose(text) in summary for text, summary in pairs)
    return f"{right} of {len(pairs)} ({right / len(pairs):.0%})"


def junk_rows(extractor: Extractor, pairs: Sequence[Pair]) -> list[list[str]]:
    """Each junk line goes once before a document and once after another."""
    texts = cycle(pair.text for pair in pairs)
    rows = []
    for section in (DATA / "junk.txt").read_text(encoding="utf-8").split("## ")[1:]:
        kind, *lines = section.strip().splitlines()
        intruded = 0
        for line in lines:
            before, after = f"{line}\n\n{next(texts)}", f"{next(texts)}\n\n{line}"
            intruded += any(each.start < len(line) for each in extractor.extract(before))
            intruded += any(each.end > len(after) - len(line) for each in extractor.extract(after))
        rows.append([kind, f"{intruded} of {2 * len(lines)}"])
    return rows


def echoes(extractor: Extractor, pairs: Sequence[Pair]) -> str:
    """The first choice is said again at the end, behind a few other words."""
    doubled = 0
    for text, _ in pairs:
        best = extractor.extract(text, 1)[0].text
        echo = f"Once again: {best}" if best.isascii() else f"再说一遍，{best}"
        doubled += sum(best in each.text for each in extractor.extract(f"{text}\n{echo}")) > 1
    return f"{doubled} of {len(pairs)}"


def main(
    paths: Annotated[list[Path] | None, typer.Argument(metavar="PAIRS...")] = None,
    model: Annotated[str | None, typer.Option(help="[default: the bundled model]")] = None,
    threads: int | None = None,
) -> None:
    extractor = Extractor.load(model, threads=threads)
    sets = {path.stem: list(read_pairs(path)) for path in paths or sorted(DATA.glob("*.jsonl"))}
    choosers: dict[str, Callable[[str], str]] = {
        "model": lambda text: extractor.extract(text, 1)[0].text,
        "longest": lambda text: max(sentences(text), key=len),
        "lead": lambda text: sentences(text)[0],
    }
    rows = [
        [name, *(first_choices(pairs, choose) for choose in choosers.values())]
        for name, pairs in sets.items()
    ]
    print(markdown_table(["first choice is a key", *choosers], rows))
    pairs = [pair for each in sets.values() for pair in each]
    intruders = [*junk_rows(extractor, pairs), ["the first choice again", echoes(extractor, pairs)]]
    print(markdown_table(["inserted line", "in the top 3"], intruders))


if __name__ == "__main__":
    typer.run(main)
