"""The HTTP service, and the review app with its store."""
