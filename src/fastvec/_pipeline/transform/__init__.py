"""From documents or counts to a matrix."""
