"""Files, folders and record files -> results, streamed in order."""
