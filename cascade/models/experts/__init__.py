"""The experts that need no encoder. Each turns notes into evidence for codes."""
