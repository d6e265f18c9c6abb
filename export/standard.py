"""The standard layout: optimum's encoder and decoder graphs."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError
from onnx.external_data_helper import ExternalDataInfo, uses_external_data
from transformers import PreTrainedModel

from kse_edge.runtime.engine.standard import DECODER_FILE, ENCODER_FILE
from kse_edge.runtime.extras import requires_extra

_OUTPUTS = {ENCODER_FILE: "last_hidden_state", DECODER_FILE: "logits"}
_REMEDY = "Export it again with: optimum-cli export onnx --task text2text-generation MODEL FOLDER"


def write_standard(model: PreTrainedModel, folder: Path) -> None:
    """Graphs and weights only. Those over 2 GB keep their weights as external data."""
    with requires_extra("export", "The standard layout"):
        from optimum.exporters.onnx import onnx_export_from_model

    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        try:
            onnx_export_from_model(
                model,
                scratch,
                task="text2text-generation",
                do_validation=False,
                no_post_process=True,  # it fails on a graph over 2 GB
                use_subprocess=False,
            )
        except (KeyError, RuntimeError, ValueError) as error:
            raise ValueError(
                f"optimum cannot export this {model.config.model_type} model: {error}"
            ) from error
        _transfer_graphs(Path(scratch), folder, shutil.move)


def has_optimum_graphs(folder: Path) -> bool:
    return (folder / ENCODER_FILE).is_file()


def copy_optimum_graphs(source: Path, folder: Path) -> None:
    _transfer_graphs(source, folder, shutil.copyfile)


def _transfer_graphs(source: Path, folder: Path, transfer: Callable[[Path, Path], object]) -> None:
    for name in {name for graph in _OUTPUTS for name in _graph_files(source / graph)}:
        transfer(source / name, folder / name)


def _graph_files(path: Path) -> set[str]:
    """The names of a graph's own file and of those that hold its weights."""
    if not path.is_file():
        raise ValueError(f"{path.parent} has no {path.name}. {_REMEDY}")
    try:
        graph = onnx.load(path, load_external_data=False).graph
    except DecodeError as error:
        raise ValueError(f"{path} is not an ONNX graph. {_REMEDY}") from error
    outputs = [(output.name, output.type.tensor_type.elem_type) for output in graph.output]
    if outputs[:1] != [(_OUTPUTS[path.name], onnx.TensorProto.FLOAT)]:
        raise ValueError(f"{path} does not give {_OUTPUTS[path.name]} in fp32. {_REMEDY}")
    constants = [attribute.t for node in graph.node for attribute in node.attribute]
    external = filter(uses_external_data, [*graph.initializer, *constants])
    names = {ExternalDataInfo(tensor).location for tensor in external}
    for name in names:
        if Path(name).name != name or not (path.parent / name).is_file():
            raise ValueError(f"{path} needs {name}, which is not beside it. {_REMEDY}")
    return {path.name, *names}
