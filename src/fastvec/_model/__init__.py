"""The values that a fit produces: statistics, vocabulary and weighting."""
