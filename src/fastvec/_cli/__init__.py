"""The `fastvec` command, which applies the estimators to files."""
