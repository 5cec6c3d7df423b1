"""From documents to statistics, and from statistics to a model."""
