"""optimum's fp32 graphs on onnxruntime."""

from pathlib import Path
from typing import TYPE_CHECKING

from kse_edge.runtime.arrays import Tokens
from kse_edge.runtime.engine.ort import onnxruntime
from speed.peers.padded import PaddedPeer

if TYPE_CHECKING:
    from kse_edge.export.checkpoint import Checkpoint

# torch does only the log-softmax here, and its pool then spins on onnxruntime's cores. Below
# this size, that costs more than the pool saves.
_MANY_LOGITS = 3_000_000


def convert(checkpoint: "Checkpoint", folder: Path) -> None:
    from kse_edge.export.standard import write_standard

    write_standard(checkpoint.model, folder)
    checkpoint.model.config.save_pretrained(folder)


class Peer(PaddedPeer):
    def __init__(self, folder: Path, prompt: Tokens, threads: int) -> None:
        # After kse_edge.runtime.engine.ort, which turns onnxruntime's telemetry off.
        from optimum.onnxruntime import ORTModelForSeq2SeqLM

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        # As in our own sessions: otherwise the encoder's idle pool slows the decoder.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        model = ORTModelForSeq2SeqLM.from_pretrained(
            folder, use_cache=False, use_merged=False, session_options=options
        )
        super().__init__(model, prompt, threads)

    def _torch_threads(self, candidates: list[Tokens]) -> int:
        logits = sum(map(len, candidates)) * self._model.config.vocab_size
        return self._threads if logits > _MANY_LOGITS else 1
