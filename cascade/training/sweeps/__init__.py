"""Many trainings on one split."""
