"""The review app: a queue of masked notes, and the decisions that coders take on them."""
