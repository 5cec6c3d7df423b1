"""Runs the kernels over a whole input.

Estimators call four functions: `compute_statistics`, `merge_statistics`, `build_model` and
`transform_documents`.
"""
