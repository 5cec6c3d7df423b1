"""Chunks of documents that workers read without the GIL."""
