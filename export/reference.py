"""Token log-probabilities by plain transformers: what every layout has to match."""

from typing import Any

import torch

from kse_edge.runtime.arrays import Floats
from kse_edge.runtime.bundle.manifest import Template
from kse_edge.runtime.tokens.windows import Window


@torch.inference_mode()
def reference_log_probs(model: Any, template: Template, window: Window) -> Floats:
    """The window's candidates' tokens, one after another. No padding, so no masks to get wrong."""
    encoded = model.get_encoder()(input_ids=torch.tensor([window.tokens], device=model.device))
    prompt = template.decoder_prefix
    log_probs = []
    for tokens in window.candidates:
        ids = torch.tensor([prompt + tokens], device=model.device)
        output = model(encoder_outputs=encoded, decoder_input_ids=ids[:, :-1], use_cache=False)
        rows = output.logits[0, len(prompt) - 1 :].log_softmax(dim=-1)
        log_probs.append(rows[range(len(tokens)), tokens])
    return torch.cat(log_probs).cpu().numpy()
