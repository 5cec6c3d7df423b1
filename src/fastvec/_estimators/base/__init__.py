"""The base classes of the estimators, and their parameter handling."""
