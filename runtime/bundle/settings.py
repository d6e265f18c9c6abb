"""How a model expects to be prompted and scored: the contents of `kse_edge.json`."""

import json
import math
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Literal, TypedDict, get_args

from kse_edge.runtime.bundle.fitted import PARTS, Fitted
from kse_edge.runtime.compat import Self

Formula = Literal["log-probability", "probability"]

SETTINGS_FILE = "kse_edge.json"
# Attention needs memory in the square of the window.
MAX_WINDOW_TOKENS = 2048


class Scoring(TypedDict, total=False):
    """The settings that no graph depends on, so loading may override them. None does not."""

    formula: Formula | None
    length_exponent: float | None
    position_weight: float | None
    position_scale: float | None
    flat_opening: float | None
    central_opening: float | None
    centrality_weight: float | None
    length_weight: float | None
    novelty_weight: float | None


_FORMULA = {"formula", "length_exponent"}
_PRIORS = Scoring.__annotations__.keys() - _FORMULA - {"novelty_weight"}


@dataclass(frozen=True)
class Settings:
    encoder_prompt: str = "文章: "
    decoder_prompt: str = "这篇文章的关键句是: "
    window_tokens: int = 512
    context_tokens: int = 64
    candidate_tokens: int = 32
    formula: Formula = "log-probability"
    length_exponent: float = 1.0
    position_weight: float = 0.6
    position_scale: float = 200.0
    # Position counts for nothing up to this centrality of the opening, and in full from the next.
    flat_opening: float = 0.0
    central_opening: float = 0.0
    centrality_weight: float = 0.0
    length_weight: float = 0.0
    novelty_weight: float = 0.0
    # A training state names its starting model by this class's repr, which must stay as it was.
    position_limit: int = field(default=1500, repr=False)
    # In place of the priors above.
    choosing: Fitted | None = field(default=None, repr=False)
    answering: Fitted | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        for each in fields(self):
            if each.default is not None:
                _check_kind(each.name, getattr(self, each.name), type(each.default))
        for name, (sums, tables) in PARTS.items():
            step = getattr(self, name)
            if step and ({*step.sums}, {*step.tables}) != ({*sums}, {*tables}):
                raise ValueError(
                    f"{name} must have exactly the sums {sums} and the tables {tables}"
                )
        if self.formula not in get_args(Formula):
            raise ValueError(f"formula must be one of {get_args(Formula)}, not {self.formula!r}")
        if not 16 <= self.window_tokens <= MAX_WINDOW_TOKENS:
            raise ValueError(f"window_tokens must be between 16 and {MAX_WINDOW_TOKENS}")
        if not 0 <= self.context_tokens <= self.window_tokens // 2:
            raise ValueError("context_tokens must be between 0 and half of window_tokens")
        if not 1 <= self.candidate_tokens <= self.window_tokens:
            raise ValueError("candidate_tokens must be between 1 and window_tokens")
        if self.position_scale <= 0 or self.position_limit <= 0:
            raise ValueError("position_scale and position_limit must be positive")
        if self.novelty_weight < 0:
            raise ValueError("novelty_weight must not be negative")

    def overridden(self, **overrides: Any) -> Self:
        """Any prior, or another formula, sets the fitted step for key sentences aside."""
        changed = {name for name, value in overrides.items() if getattr(self, name, None) != value}
        if _PRIORS & overrides.keys() or _FORMULA & changed:
            overrides["choosing"] = None
        return replace(self, **overrides)

    def without_priors(self, novelty_weight: float) -> Self:
        zeros: dict[str, Any] = {
            f"{name}_weight": 0.0 for name in ("position", "centrality", "length")
        }
        return replace(self, novelty_weight=novelty_weight, **zeros)

    @classmethod
    def parse(cls, content: dict[str, Any]) -> Self:
        names = [name for name in PARTS if content.get(name) is not None]
        steps: dict[str, Any] = {name: Fitted(**content[name]) for name in names}
        return cls(**content | steps)

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / SETTINGS_FILE
        try:
            return cls.parse(json.loads(path.read_bytes()))
        except (AttributeError, TypeError, ValueError) as error:
            raise ValueError(f"{path} is not a valid settings file: {error}") from error

    def write(self, folder: Path) -> None:
        content = json.dumps(asdict(self), ensure_ascii=False, indent=2)
        (folder / SETTINGS_FILE).write_text(content + "\n", encoding="utf-8")


def _check_kind(name: str, value: object, kind: type) -> None:
    if kind is float:
        if not isinstance(value, int | float) or not math.isfinite(value):
            raise ValueError(f"{name} must be a finite number, not {value!r}")
    elif not isinstance(value, kind):
        raise ValueError(f"{name} must be of type {kind.__name__}, not {value!r}")
