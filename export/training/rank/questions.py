"""Learn from questions: a question should be likeliest after the sentence that answers it."""

from random import Random
from typing import NamedTuple

from torch import Tensor
from torch.nn import functional

from kse_edge.export.training.rank.lessons import Asked
from kse_edge.runtime.ranking.matching import Matches
from kse_edge.runtime.ranking.questions import EVEN_ODDS, GAIN_SHARPNESS, MATCH_SHARPNESS
from kse_edge.runtime.tokens.candidates import Candidates, model_text
from kse_edge.runtime.tokens.preparation import Preparer
from kse_edge.runtime.tokens.windows import Window

ANSWERS = 2
RIVALS = 3
CHOICE_WEIGHT = 0.5
CALIBRATION_WEIGHT = 0.2
LIKELIHOOD_WEIGHT = 0.05


class QuestionSample(NamedTuple):
    windows: list[Window]  # one for each sentence, and then an empty one
    answers: list[bool]
    matches: list[float]


def question_sample(preparer: Preparer, rng: Random, asked: Asked) -> QuestionSample | None:
    """Some answers, against the other sentences that share most words with the question."""
    text, question = asked
    candidates = Candidates.of(text)
    is_answer = question.answered_by(candidates.spans)
    if all(is_answer) or not any(is_answer):
        return None
    sentences = candidates.texts
    matches = Matches(question.query, sentences, preparer.tokenizer.fold).bm25().tolist()
    by_match = sorted(range(len(sentences)), key=lambda index: -matches[index])
    others = [index for index in by_match if not is_answer[index]]
    chosen = [index for index in by_match if is_answer[index]][:ANSWERS] + others[:RIVALS]
    if others[RIVALS:]:
        chosen.append(rng.choice(others[RIVALS : 4 * RIVALS]))
    query, *tokens = preparer.read([model_text(question.query), *(sentences[n] for n in chosen)])
    return QuestionSample(
        preparer.ask(query, tokens),
        [is_answer[index] for index in chosen],
        [matches[index] for index in chosen],
    )


def answer_logits(scores: Tensor, sample: QuestionSample) -> Tensor:
    """What each sentence adds to the question's likelihood, fused with its matching words."""
    likelihoods = _likelihoods(scores, sample)
    gains = likelihoods[:-1] - likelihoods[-1]
    return GAIN_SHARPNESS * gains + MATCH_SHARPNESS * scores.new_tensor(sample.matches)


def question_loss(scores: Tensor, sample: QuestionSample) -> Tensor:
    logits = answer_logits(scores, sample)
    is_answer = scores.new_tensor(sample.answers).bool()
    choice = logits.logsumexp(0) - logits[is_answer].logsumexp(0)
    calibration = functional.binary_cross_entropy_with_logits(
        logits - EVEN_ODDS, is_answer.to(logits.dtype)
    )
    likelihood = _likelihoods(scores, sample)[:-1][is_answer].mean()
    return (
        CHOICE_WEIGHT * choice + CALIBRATION_WEIGHT * calibration - LIKELIHOOD_WEIGHT * likelihood
    )


def _likelihoods(scores: Tensor, sample: QuestionSample) -> Tensor:
    """One for each window, though a long question is scored in parts."""
    return scores.view(len(sample.windows), -1).mean(1)
