"""transformers on torch: fp32 on a CPU, and TF32 on a GPU as onnxruntime has it."""

from pathlib import Path
from typing import TYPE_CHECKING

import torch
from transformers import AutoModelForSeq2SeqLM

from kse_edge.runtime.arrays import Tokens
from speed.peers.padded import PaddedPeer

if TYPE_CHECKING:
    from kse_edge.export.checkpoint import Checkpoint


def convert(checkpoint: "Checkpoint", folder: Path) -> None:
    checkpoint.save(folder)


def has_cuda() -> bool:
    return torch.cuda.is_available()


class Peer(PaddedPeer):
    def __init__(self, folder: Path, prompt: Tokens, threads: int, device: str = "cpu") -> None:
        if device == "cuda":
            torch.backends.cuda.matmul.allow_tf32 = True
        model = AutoModelForSeq2SeqLM.from_pretrained(folder, dtype=torch.float32)
        super().__init__(model.to(device).eval(), prompt, threads)
