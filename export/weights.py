"""Load a checkpoint's configuration and weights, and refuse what would load wrongly."""

from pathlib import Path
from typing import Any

import torch
from transformers import (
    AutoConfig,
    AutoModelForSeq2SeqLM,
    GenerationConfig,
    PretrainedConfig,
    PreTrainedModel,
)
from transformers.utils import GENERATION_CONFIG_NAME

from kse_edge.export.packed import restore_model
from kse_edge.export.quiet import quiet_libraries
from kse_edge.export.sources import has_torch_weights, is_bundle
from kse_edge.runtime.bundle.manifest import Manifest

_HEAD = "lm_head.weight"


@quiet_libraries()
def load_config(folder: Path) -> PretrainedConfig:
    try:
        config: PretrainedConfig = AutoConfig.from_pretrained(folder, trust_remote_code=False)
    except Exception as error:  # transformers' errors share no narrower base
        raise unreadable(folder, "configuration", error) from error
    if hasattr(config, "auto_map"):
        raise ValueError(
            f"The model in {folder} is made of custom code, which kse-edge never runs. "
            "Use a checkpoint that transformers loads by itself."
        )
    if not config.is_encoder_decoder:
        raise ValueError(
            f"{folder} holds a {config.model_type} model, which is not an encoder-decoder. "
            "Use a T5, mT5 or BART checkpoint."
        )
    if (folder / GENERATION_CONFIG_NAME).is_file():
        generation = GenerationConfig.from_pretrained(folder)
        for name in ("decoder_start_token_id", "forced_bos_token_id"):
            if getattr(generation, name) is not None:
                setattr(config, name, getattr(generation, name))
    return config


@quiet_libraries()
def load_model(folder: Path, config: PretrainedConfig) -> PreTrainedModel:
    model = _restore(folder, config) if is_bundle(folder) else _read_weights(folder, config)
    model.eval()
    return model


def unreadable(folder: Path, part: str, error: Exception) -> ValueError:
    cause = str(error).strip().partition("\n")[0] or type(error).__name__
    return ValueError(
        f"Cannot load the {part} in {folder}: {cause.rstrip('.')}. "
        "Check that the checkpoint is complete and needs no code of its own."
    )


def _restore(folder: Path, config: PretrainedConfig) -> Any:
    if Manifest.read(folder).layout != "packed":
        raise ValueError(
            f"{folder} is a bundle in the standard layout, whose weights cannot be read back. "
            "Use the checkpoint that it was exported from."
        )
    return restore_model(folder, config)


def _read_weights(folder: Path, config: PretrainedConfig) -> PreTrainedModel:
    if not has_torch_weights(folder):
        raise ValueError(
            f"{folder} has no model.safetensors or pytorch_model.bin. Copy the weights there."
        )
    head_is_optional = _only_claims_tied_head(config)
    if head_is_optional:
        config.tie_word_embeddings = False
    try:
        model: PreTrainedModel
        model, report = AutoModelForSeq2SeqLM.from_pretrained(
            folder,
            config=config,
            dtype=torch.float32,
            trust_remote_code=False,
            output_loading_info=True,
        )
    except Exception as error:  # from torch, pickle and safetensors alike
        raise unreadable(folder, "weights", error) from error
    missing = set(report["missing_keys"])
    if head_is_optional and _HEAD in missing:
        missing.remove(_HEAD)
        model.load_state_dict({_HEAD: model.get_input_embeddings().weight}, strict=False)
    if missing:
        # transformers fills these with random numbers, and only warns.
        raise ValueError(
            f"The weights in {folder} lack {len(missing)} tensors, such as {min(missing)}. "
            "Use a checkpoint of the whole model, with its decoder and output layer."
        )
    return model


def _only_claims_tied_head(config: PretrainedConfig) -> bool:
    """transformers 5 saves every T5 as tied, which version 4 takes to mean a scaled output."""
    if config.model_type == "mt5":
        return str(config.transformers_version).startswith("5.")
    return getattr(config, "scale_decoder_outputs", None) is False
