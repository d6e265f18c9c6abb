"""The packed layout: T5's graphs, written node by node over one shared weights file."""

from kse_edge.export.packed.restore import restore_model
from kse_edge.export.packed.t5 import supports_packed
from kse_edge.export.packed.write import write_packed

__all__ = ["restore_model", "supports_packed", "write_packed"]
