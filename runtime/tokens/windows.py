"""Group a document's sentences into what the encoder can read at once."""

from collections.abc import Sequence
from itertools import chain, islice
from typing import NamedTuple

from kse_edge.runtime.arrays import Tokens
from kse_edge.runtime.bundle.manifest import Template
from kse_edge.runtime.bundle.settings import Settings

# The encoder reads no more of one sentence, so that a run-on takes one window at most.
SENTENCE_TOKENS = 200


class Window(NamedTuple):
    """One encoder input, and the candidates to score against it."""

    tokens: Tokens
    candidates: list[Tokens]


def fill_windows(
    sentences: Sequence[Tokens], template: Template, settings: Settings, share: float = 1.0
) -> list[tuple[Tokens, range]]:
    """Each window's encoder input and the sentences in it. There is always at least one window.

    Training fills only a `share` of each, to vary where they end.
    """
    room = settings.window_tokens - len(template.encoder_prefix) - len(template.encoder_suffix)
    opening = list(islice(chain.from_iterable(sentences), settings.context_tokens))
    context = [*opening, template.separator] if opening else []
    sentence_limit = min(SENTENCE_TOKENS, room - len(context))

    windows = []
    body: Tokens = []
    first = 0
    for index, sentence in enumerate(sentences):
        visible = sentence[:sentence_limit]
        if len(body) + len(visible) > share * room and index > first:
            windows.append((body, range(first, index)))
            body, first = context.copy(), index
        body += visible
    windows.append((body, range(first, len(sentences))))
    return [
        (template.encoder_prefix + body + template.encoder_suffix, members)
        for body, members in windows
    ]
