"""Memory, strings, sorting and cancellation."""
