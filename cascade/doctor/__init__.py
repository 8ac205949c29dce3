"""`cascade doctor`: whether this machine trains and predicts, and how fast."""
