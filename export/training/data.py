"""Weighted data files, their held-out share, and the examples of each step."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count, pairwise
from random import Random
from typing import Any, Generic, NamedTuple, TypeVar

from kse_edge.runtime.compat import Self
from kse_edge.runtime.records.pairs import read_pairs
from kse_edge.runtime.records.weights import path_and_weight
from kse_edge.runtime.splitting.blocks import MAX_TEXT_CHARS

Example = TypeVar("Example")

# The default held-out share is 5%, within these bounds.
_HELD_OUT_ONE_IN = 20
HELD_OUT_BOUNDS = (2, 500)


class Source(NamedTuple, Generic[Example]):
    """An epoch holds each example `weight` times, on average."""

    examples: Sequence[Example]
    weight: float = 1.0


@dataclass(frozen=True)
class Dataset(Generic[Example]):
    sources: list[Source[Example]]
    held_out: list[Example]

    @classmethod
    def split(
        cls,
        sources: Sequence[Source[Example]],
        text_of: Callable[[Example], str],
        held_out: int | None = None,
        kind_of: Callable[[Example], Hashable] = type,
    ) -> Self:
        """Hold texts out by their hash: whatever the seed, and with every copy of them.

        Each kind of example gets its share of an epoch, so that validation mirrors training.
        """
        by_text = {text_of(each): each for source in sources for each in source.examples}
        fewest, most = HELD_OUT_BOUNDS
        # By default, a small but heavily weighted kind keeps most of its texts for training.
        one_in = 1 if held_out else _HELD_OUT_ONE_IN
        if held_out is None:
            held_out = min(max(len(by_text) // one_in, fewest), most)
        if held_out < fewest:
            raise ValueError(f"Hold out at least {fewest} texts, not {held_out}.")
        if len(by_text) < held_out + fewest:
            raise ValueError(
                f"The data has {len(by_text)} usable distinct texts, too few to hold out "
                f"{held_out} and train on the rest. Give at least {held_out + fewest}."
            )
        kinds: defaultdict[Hashable, dict[str, Example]] = defaultdict(dict)
        shares: defaultdict[Hashable, float] = defaultdict(float)
        for examples, weight in sources:
            for each in examples:
                kinds[kind_of(each)][text_of(each)] = each
                shares[kind_of(each)] += weight
        held: list[Example] = []
        for kind, own in kinds.items():
            wanted = math.ceil(round(held_out * shares[kind] / sum(shares.values()), 6))
            spare = min(max(len(own) // one_in, fewest), len(own) - 1)
            held += [own[text] for text in sorted(own, key=_digest)[: min(wanted, spare)]]
        chosen = set(map(text_of, held))
        rest = [
            Source([each for each in examples if text_of(each) not in chosen], weight)
            for examples, weight in sources
        ]
        return cls(rest, held)

    @property
    def epoch_size(self) -> int:
        return sum(map(_share, self.sources))

    def steps_per_epoch(self, batch_size: int) -> int:
        return math.ceil(self.epoch_size / batch_size)

    def batches(self, batch_size: int, seed: int) -> Iterator[list[Example]]:
        """Epoch after epoch, each cut into even batches so that none ends on a scrap."""
        steps = self.steps_per_epoch(batch_size)
        for number in count():
            examples = self.epoch(seed, number)
            for start, end in pairwise(len(examples) * step // steps for step in range(steps + 1)):
                yield examples[start:end]

    def epoch(self, seed: int, number: int) -> list[Example]:
        rng = Random(f"{seed}/epoch/{number}")
        examples: list[Example] = []
        for source in self.sources:
            if source.examples:
                passes, extra = divmod(_share(source), len(source.examples))
                examples += [*source.examples] * passes + rng.sample(source.examples, extra)
        rng.shuffle(examples)
        return examples


def read_sources(
    arguments: Sequence[str],
    text_field: str,
    summary_field: str,
    encoding: str | None,
    read: Callable[..., Iterator[Any]] = read_pairs,
) -> list[Source[Any]]:
    """Each argument is `PATH` or `PATH:WEIGHT`."""
    sources = []
    for path, weight in map(path_and_weight, arguments):
        pairs = list(read(path, text_field, summary_field, encoding=encoding))
        if not pairs:
            raise ValueError(f"{path} holds no pairs.")
        for number, pair in enumerate(pairs, 1):
            if max(len(part) for part in pair if isinstance(part, str)) > MAX_TEXT_CHARS:
                raise ValueError(
                    f"{path}, pair {number}: the limit is {MAX_TEXT_CHARS:,} characters. "
                    "Split the text into parts."
                )
        sources.append(Source(pairs, weight))
    return sources


def fingerprint(data: Dataset[Any]) -> str:
    """Each example is a tuple of texts and labels."""
    digest = hashlib.sha256()
    for examples, weight in [*data.sources, Source(data.held_out)]:
        digest.update(f"{len(examples)}:{weight}".encode())
        for part in chain.from_iterable(examples):
            digest.update(_digest(part if isinstance(part, str) else ascii(part)))
    return digest.hexdigest()


def _share(source: Source[Example]) -> int:
    return math.ceil(len(source.examples) * source.weight)


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode("utf-16-le", "surrogatepass")).digest()
