"""Assigns ids to terms, then sorts and merges them."""
