"""`cascade optimize`: a copy of a model that is fast on a CPU."""
