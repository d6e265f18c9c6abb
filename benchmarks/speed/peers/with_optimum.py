"""optimum's fp32 graphs on onnxruntime."""

from pathlib import Path
from typing import TYPE_CHECKING

from kse_edge.runtime.arrays import Tokens
from kse_edge.runtime.ort import onnxruntime
from speed.peers.padded import PaddedPeer

if TYPE_CHECKING:
    from kse_edge.export.checkpoint import Checkpoint


def convert(checkpoint: "Checkpoint", folder: Path) -> None:
    from kse_edge.export.standard import write_standard

    write_standard(checkpoint.model, folder)
    checkpoint.model.config.save_pretrained(folder)


class Peer(PaddedPeer):
    def __init__(self, folder: Path, prompt: Tokens, threads: int) -> None:
        # After kse_edge.runtime.ort, which turns onnxruntime's telemetry off.
        from optimum.onnxruntime import ORTModelForSeq2SeqLM

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        # As in our own sessions: otherwise the encoder's idle pool slows the decoder.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        model = ORTModelForSeq2SeqLM.from_pretrained(
            folder, use_cache=False, use_merged=False, session_options=options
        )
        super().__init__(model, prompt, threads)
