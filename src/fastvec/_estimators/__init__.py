"""The public classes: parameters, fitted state, and scikit-learn's protocol."""
