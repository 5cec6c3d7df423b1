"""Helpers that know nothing of text or models."""
