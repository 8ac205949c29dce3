"""Propose and rank: from the experts' evidence to each code's probability."""
