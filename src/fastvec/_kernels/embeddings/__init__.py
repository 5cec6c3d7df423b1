"""Trains, parses and compares word vectors."""
