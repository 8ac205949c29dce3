"""From notes to answers: prepare, score, decide, explain."""
