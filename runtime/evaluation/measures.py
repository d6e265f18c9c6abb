"""What an evaluation can measure. Kept light, because the command line imports it."""

from enum import StrEnum

DEFAULT_BUDGET = 50


class Measure(StrEnum):
    """Coverage with ROUGE, or the paper's protocol with the headline in one of three places."""

    COVERAGE = "coverage"
    APPENDED = "appended"
    INSERTED = "inserted"
    FIRST = "first"
