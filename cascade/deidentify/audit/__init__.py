"""Measuring the anonymizer on a hospital's own notes, by having people read a sample."""
