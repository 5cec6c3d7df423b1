"""Text analysis: the Python implementation of each stage, and the selection of native stages."""
