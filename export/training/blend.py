"""Average a fine-tuned checkpoint with the one it started from, which undoes some forgetting."""

from pathlib import Path

import torch

from kse_edge.export.checkpoint import load_checkpoint
from kse_edge.export.staging import staged_folder


def blend_checkpoints(tuned: str, start: str | None, share: float, out: Path) -> None:
    """`share` of each weight comes from `tuned`, as do the settings."""
    if not 0 <= share <= 1:
        raise ValueError(f"The share must be between 0 and 1, not {share}.")
    with staged_folder(out) as folder:
        result, earlier = load_checkpoint(tuned), load_checkpoint(start)
        new, old = (dict(each.model.named_parameters()) for each in (result, earlier))
        same_shapes = {k: v.shape for k, v in new.items()} == {k: v.shape for k, v in old.items()}
        if not same_shapes or result.tokenizer.get_vocab() != earlier.tokenizer.get_vocab():
            raise ValueError(
                f"{tuned} was not trained from {start or 'the bundled model'}: their shapes or "
                "tokenizers differ. Name its starting point with --from."
            )
        with torch.no_grad():
            for name, weight in new.items():
                weight.lerp_(old[name], 1 - share)
        result.save(folder)
