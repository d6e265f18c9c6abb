"""What an evaluation can measure. Kept light, because the command line imports it."""

from kse_edge.runtime.compat import StrEnum

DEFAULT_BUDGET = 50


class Measure(StrEnum):
    """Two for labelled documents. Then, for pairs, coverage and three forms of the paper's test."""

    ACCEPTANCE = "acceptance"
    ANSWERS = "answers"
    COVERAGE = "coverage"
    APPENDED = "appended"
    INSERTED = "inserted"
    FIRST = "first"
