"""A transformers model together with the way it is prompted."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from transformers import PretrainedConfig, PreTrainedModel, PreTrainedTokenizerFast

from kse_edge.export.prompts import build_template, default_settings
from kse_edge.export.quiet import quiet_libraries
from kse_edge.export.sources import is_bundle, locate_source
from kse_edge.export.vocabulary import load_tokenizer, runtime_tokenizer
from kse_edge.export.weights import load_config, load_model
from kse_edge.runtime.bundle.manifest import Manifest, Template
from kse_edge.runtime.bundle.settings import SETTINGS_FILE, Settings
from kse_edge.runtime.tokens.preparation import Preparer
from kse_edge.runtime.tokens.tokenizer import TextTokenizer


@dataclass(frozen=True)
class Checkpoint:
    model: PreTrainedModel  # fp32, loaded in eval mode
    tokenizer: PreTrainedTokenizerFast
    settings: Settings
    template: Template

    def preparer(self) -> Preparer:
        """Splits and tokenises exactly as a bundle of this checkpoint will."""
        return make_preparer(self.tokenizer, self.template, self.settings)

    @quiet_libraries()
    def save(self, folder: Path) -> None:
        """Write a transformers folder, with the settings beside it."""
        self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
        self.settings.write(folder)


def load_checkpoint(source: str | Path | None, **overrides: Any) -> Checkpoint:
    """Load a transformers folder, a hub id, a packed bundle or, for None, the bundled model.

    `overrides` replace fields of the checkpoint's settings.
    """
    folder = locate_source(source)
    config = load_config(folder)
    tokenizer, settings, template = load_prompting(folder, config, **overrides)
    return Checkpoint(load_model(folder, config), tokenizer, settings, template)


def load_prompting(
    folder: Path, config: PretrainedConfig, **overrides: Any
) -> tuple[PreTrainedTokenizerFast, Settings, Template]:
    """All of a checkpoint but its weights."""
    stored = _stored_settings(folder)
    tokenizer = load_tokenizer(folder, config)
    settings = (stored or default_settings(config, tokenizer)).overridden(**overrides)
    return tokenizer, settings, build_template(config, tokenizer, settings)


def make_preparer(
    tokenizer: PreTrainedTokenizerFast, template: Template, settings: Settings
) -> Preparer:
    return Preparer(TextTokenizer(runtime_tokenizer(tokenizer), template), template, settings)


def _stored_settings(folder: Path) -> Settings | None:
    if is_bundle(folder):
        return Manifest.read(folder).settings
    return Settings.read(folder) if (folder / SETTINGS_FILE).is_file() else None
