"""The stored form of fitted models."""
