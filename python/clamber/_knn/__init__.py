"""Exact nearest neighbours.

`index` has SciPy's interface and `estimators` has scikit-learn's. Both check their
arguments and leave the search to `local`, or for Dask arrays to `blocks`.
"""
