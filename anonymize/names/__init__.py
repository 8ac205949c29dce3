"""Everything that decides whether words are a person's name."""
