"""Results -> lines, JSON or a page, in which a user's text stays text."""
