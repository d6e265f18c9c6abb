"""The two graph layouts, behind one interface: from tokens to token log-probabilities."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from kse_edge.runtime.arrays import Floats
from kse_edge.runtime.bundle.manifest import Manifest, Template
from kse_edge.runtime.engine.packed import PackedModel
from kse_edge.runtime.engine.sessions import Device
from kse_edge.runtime.engine.standard import StandardModel
from kse_edge.runtime.tokens.windows import Window


class Model(Protocol):
    def log_probs(self, windows: Sequence[Window]) -> list[Floats]:
        """For each window, the log-probabilities of its candidates' tokens, one after another."""


def open_model(folder: Path, manifest: Manifest, device: Device, threads: int) -> Model:
    layout = PackedModel if manifest.layout == "packed" else StandardModel
    model = layout(folder, manifest, device, threads)
    if device == "cuda":
        _try_first_run(model, manifest.template)
    return model


def _try_first_run(model: Model, template: Template) -> None:
    """A session opens even without cuDNN or code for this GPU, and fails only when it runs."""
    from kse_edge.runtime.engine.cuda import load_failure

    text = [template.separator] * 2
    try:
        model.log_probs([Window(template.encoder_prefix + text + template.encoder_suffix, [text])])
    except Exception as error:  # onnxruntime's errors share no narrower base
        raise load_failure(error) from error
