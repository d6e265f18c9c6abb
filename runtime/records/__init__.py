"""Files of many documents: rows, pairs and labelled documents."""

# The usual test split of LCSTS keeps the pairs that its annotators scored 3 or more out of 5.
MIN_HUMAN_SCORE = 3
