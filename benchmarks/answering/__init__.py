"""The parts of the question benchmark, `questions.py`."""
