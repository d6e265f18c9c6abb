"""One `kse-edge fit`: from data files and a bundle to a bundle with a new ranking step."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

from tqdm import tqdm

from kse_edge.export.fitting import answers
from kse_edge.export.fitting.background import learn_background, read_texts
from kse_edge.export.fitting.key_sentences import Observation, as_case, fit_blend, observe
from kse_edge.export.staging import staged_folder
from kse_edge.export.training.data import Source
from kse_edge.runtime.bundle.fitted import Fitted
from kse_edge.runtime.extractor import Extractor
from kse_edge.runtime.ranking.choosing import Chooser
from kse_edge.runtime.ranking.questions import UNFITTED
from kse_edge.runtime.records.labelled import Labelled
from kse_edge.runtime.records.pairs import Pair

Sources = Sequence[Source[Pair | Labelled]]

# In logits, for a sentence that repeats as much as it adds.
NOVELTY_WEIGHT = 1.0

_progress = partial(tqdm, leave=False, disable=None)


def fit_bundle(extractor: Extractor, data: Sources, background: Sources, out: Path) -> list[str]:
    """Write the new bundle, and return the names of the steps that the data had labels for."""
    with staged_folder(out) as folder:
        background = [Source(sample(*source)) for source in background]
        steps: dict[str, Any] = {}
        if any(_is_about_key_sentences(each) for examples, _ in data for each in examples):
            steps["choosing"] = _fit_choosing(extractor, data, background)
        if asked := _askings(data):
            steps["answering"] = _fit_answering(extractor, asked, _askings(background))
        if not steps:
            raise ValueError("The data has no sentence to learn from.")
        manifest = extractor.manifest
        settings = replace(manifest.settings, **steps)
        if settings.choosing and not manifest.settings.choosing:
            settings = settings.without_priors(NOVELTY_WEIGHT)
        for name in manifest.checksums:
            shutil.copyfile(extractor.folder / name, folder / name)
        replace(manifest, settings=settings).write(folder)
    return list(steps)


def observe_all(extractor: Extractor, data: Sources) -> list[Observation]:
    wanted = [
        (each, weight)
        for examples, weight in data
        for each in examples
        if _is_about_key_sentences(each)
    ]
    return [seen for each in _progress(wanted, "Scoring") if (seen := observe(extractor, *each))]


def _fit_choosing(extractor: Extractor, data: Sources, background: Sources) -> Fitted:
    start = extractor.manifest.settings.choosing
    texts = [each for examples, _ in background for each in examples]
    if texts := list(filter(_is_about_key_sentences, texts)):
        start = learn_background(
            read_texts(extractor.preparer, texts), extractor.manifest.vocabulary_size
        )
    if start is None:
        raise ValueError(
            "This bundle has no fitted step for key sentences yet. "
            "Give other graded documents with --background, to learn the text features from."
        )
    chooser = Chooser(start)
    cases = [as_case(chooser, each) for each in observe_all(extractor, data)]
    if not cases:
        raise ValueError("The data has no sentence to learn from.")
    return fit_blend(cases, start)


def _fit_answering(
    extractor: Extractor, asked: Sequence[answers.Asking], background: Sequence[answers.Asking]
) -> Fitted:
    preparer, earlier = extractor.preparer, extractor.manifest.settings.answering
    if earlier and not background:
        text, anchor = earlier.sums["text"], earlier.sums["answer"]
    else:
        cases = [answers.text_case(preparer, each) for each in _progress(background or asked)]
        text, anchor = answers.fit_sum(cases, None, None), None
    step = Fitted(UNFITTED.sums | {"text": text})
    preparer = replace(preparer, settings=replace(preparer.settings, answering=step))
    cases = [
        answers.model_case(preparer, extractor.model, each) for each in _progress(asked, "Asking")
    ]
    return Fitted({"text": text, "answer": answers.fit_sum(cases, answers.ANSWER_FEATURES, anchor)})


def _askings(sources: Sources) -> list[answers.Asking]:
    found: list[answers.Asking] = []
    for examples, weight in sources:
        documents = [each for each in examples if isinstance(each, Labelled) and each.questions]
        found += answers.askings(documents, weight)
    return found


def _is_about_key_sentences(example: Pair | Labelled) -> bool:
    return isinstance(example, Pair) or bool(example.top)


def sample(examples: Sequence[Pair | Labelled], share: float) -> list[Pair | Labelled]:
    return Random(0).sample(examples, min(len(examples), round(share * len(examples))))
