"""What older Pythons lack. Import these names from here."""

import sys
from typing import TYPE_CHECKING

if sys.version_info >= (3, 11):
    from enum import StrEnum
    from typing import Self, Unpack
else:
    from enum import Enum

    from typing_extensions import Self, Unpack

    class StrEnum(str, Enum):
        __str__ = str.__str__


# For patterns with possessive quantifiers, which came in 3.11 and matched wrongly until 3.11.5.
if TYPE_CHECKING or sys.version_info >= (3, 11, 5):
    import re
else:
    import regex as re

__all__ = ["Self", "StrEnum", "Unpack", "re"]
