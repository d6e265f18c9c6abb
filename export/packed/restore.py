"""Read a packed bundle's weights back into a transformers model."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx.external_data_helper import ExternalDataInfo
from transformers import AutoModelForSeq2SeqLM

from kse_edge.export.packed.t5 import EMBEDDING, HEAD
from kse_edge.runtime.bundle.manifest import Manifest
from kse_edge.runtime.engine.packed import WEIGHTS_FILE, graph_files


def restore_model(folder: Path, config: Any) -> Any:
    """Exact for fp32. For int8, the rounded weights: the model that the CUDA graphs run."""
    stored = {
        tensor.name: _read(tensor, folder)
        for file in graph_files(Manifest.read(folder).precision, "cuda")
        for tensor in onnx.load(folder / file, load_external_data=False).graph.initializer
        if tensor.external_data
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


def _read(tensor: onnx.TensorProto, folder: Path) -> torch.Tensor:
    """onnx's own reader refuses linked files, which hub caches and some installers make."""
    values = np.fromfile(
        folder / WEIGHTS_FILE,
        onnx.helper.tensor_dtype_to_np_dtype(tensor.data_type),
        count=math.prod(tensor.dims),
        offset=ExternalDataInfo(tensor).offset or 0,
    )
    return torch.from_numpy(values.reshape(tensor.dims))


def _weight(stored: dict[str, torch.Tensor], name: str) -> torch.Tensor:
    if name in stored:
        return stored[name]
    values = stored[f"{name}:values"] if name == EMBEDDING else stored[f"{name}:values"].T
    return stored[f"{name}:output_scale"][:, None] * values * stored[f"{name}:input_scale"]
