"""Code that the tests, checks and benchmarks share."""
