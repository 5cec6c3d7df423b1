"""Builds and weights sparse rows."""
