"""Learn what text alone says of key sentences. The model is not run, so its own data will do."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch

from kse_edge.export.fitting.regression import Case, Cases, Sum, feature_names, minimise
from kse_edge.runtime.arrays import Floats
from kse_edge.runtime.bundle.fitted import Fitted, encode_table
from kse_edge.runtime.ranking.choosing import Bag, genre_bag, sentence_bags
from kse_edge.runtime.ranking.features import Flattened, describe
from kse_edge.runtime.records.labelled import Grade, Labelled
from kse_edge.runtime.records.pairs import Pair
from kse_edge.runtime.tokens.candidates import Candidates
from kse_edge.runtime.tokens.preparation import Preparer

_WORDING_PULL = 0.7
_GENRE_PULL = 0.05
# A long document counts for more than a short one, but not in proportion.
USUAL_SENTENCES = 50


class Text(NamedTuple):
    example: Pair | Labelled
    candidates: Candidates
    tokens: Flattened


def read_texts(preparer: Preparer, examples: Iterable[Pair | Labelled]) -> list[Text]:
    split = ((each, Candidates.of(each.text)) for each in examples)
    return [
        Text(example, candidates, Flattened.of(preparer.read(candidates.texts)))
        for example, candidates in split
        if candidates.spans
    ]


def learn_background(
    texts: Sequence[Text], vocabulary_size: int, without: Collection[str] = ()
) -> Fitted:
    """The two tables and the `text` sum, `without` some of the tables or features."""
    graded = [each for each in texts if isinstance(each.example, Labelled)]
    if not graded:
        raise ValueError("The --background files hold no graded document.")
    cases = [_acceptance(each) for each in graded]
    names = [name for name in feature_names(cases[0].features) if name not in without]
    bags = [] if "wording" in without else [sentence_bags(each.tokens) for each in graded]
    text, wording = _regress(cases, names, bags, vocabulary_size, _WORDING_PULL)
    genre = np.zeros_like(wording)
    if len(graded) < len(texts):
        bags = [genre_bag(each.tokens) for each in texts]
        _, genre = _regress(_genres(texts, len(graded)), [], bags, vocabulary_size, _GENRE_PULL)
    tables = {"wording": wording, "genre": genre}
    return Fitted({"text": text}, {name: encode_table(each) for name, each in tables.items()})


def _acceptance(read: Text) -> Case:
    assert isinstance(read.example, Labelled)
    accepted = np.array(read.example.grade(read.candidates.spans)) >= Grade.GOOD
    features = describe(read.candidates, read.tokens)
    weight = (USUAL_SENTENCES / len(accepted)) ** 0.5
    return Case(features, accepted.astype(float), odds_weight=weight)


def _genres(texts: Sequence[Text], graded: int) -> list[Case]:
    """Is this the kind of text that comes with a summary? Both kinds weigh the same in all."""
    counts = {False: graded, True: len(texts) - graded}
    kinds = [isinstance(each.example, Pair) for each in texts]
    return [
        Case({}, np.array([kind], float), odds_weight=len(texts) / 2 / counts[kind])
        for kind in kinds
    ]


def _regress(
    cases: Sequence[Case],
    names: Sequence[str],
    bags: Sequence[Bag],
    vocabulary_size: int,
    pull: float,
) -> tuple[dict[str, float], Floats]:
    """Logistic regression on the cases' features and on their bags of tokens."""
    table = Cases(cases)
    features = Sum(table, names)
    firsts = np.cumsum([0, *(len(case.targets) for case in cases)])
    ids, rows, weights = (
        torch.from_numpy(np.concatenate([np.zeros(0, int), *column]))
        for column in (
            [bag.ids for bag in bags],
            [bag.rows + first for bag, first in zip(bags, firsts, strict=False)],
            [bag.weights for bag in bags],
        )
    )
    weights = weights.float()
    # L-BFGS starts with one step size for all, and a token's weight needs far larger steps.
    scaled = torch.zeros(vocabulary_size, requires_grad=True)
    reach = 10.0

    def loss() -> torch.Tensor:
        values = reach * scaled
        logits = features().index_add(0, rows, values.index_select(0, ids) * weights)
        return table.odds_loss(logits) + pull * values.square().sum()

    minimise(loss, [features], scaled)
    return features.weights(), (reach * scaled).detach().numpy()
