"""Read a packed bundle's weights back into a transformers model."""

from pathlib import Path
from typing import Any

import onnx
import torch
from onnx import numpy_helper
from transformers import AutoModelForSeq2SeqLM

from kse_edge.export.packed.t5 import EMBEDDING, HEAD
from kse_edge.runtime.layouts.packed import graph_files
from kse_edge.runtime.manifest import Manifest


def restore_model(folder: Path, config: Any) -> Any:
    """Exact for fp32. For int8, the rounded weights: the model that the CUDA graphs run."""
    stored = {
        tensor.name: torch.tensor(numpy_helper.to_array(tensor, str(folder)))
        for file in graph_files(Manifest.read(folder).precision, "cuda")
        for tensor in onnx.load(folder / file, load_external_data=False).graph.initializer
    }
    model = AutoModelForSeq2SeqLM.from_config(config, dtype=torch.float32)
    if HEAD in stored or f"{HEAD}:values" in stored:
        model.lm_head.weight = torch.nn.Parameter(model.lm_head.weight.detach().clone())
    else:
        model.lm_head.weight = model.shared.weight
    with torch.no_grad():
        for name, parameter in model.named_parameters():
            parameter.copy_(_weight(stored, name.removesuffix(".weight")))
    return model.eval()


def _weight(stored: dict[str, torch.Tensor], name: str) -> torch.Tensor:
    if name in stored:
        return stored[name]
    values = stored[f"{name}:values"] if name == EMBEDDING else stored[f"{name}:values"].T
    return stored[f"{name}:output_scale"][:, None] * values * stored[f"{name}:input_scale"]
