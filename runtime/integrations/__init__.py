"""`Extractor.compress` as a step of other libraries' pipelines. Each module needs its own extra."""
