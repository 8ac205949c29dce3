"""Shortlist and rank: from the sources' evidence to each code's logit."""
