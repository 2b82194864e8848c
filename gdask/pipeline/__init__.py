"""The stages of a run. The only package that imports Dask."""
