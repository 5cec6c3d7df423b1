"""The stages that turn a chunk into tokens."""
