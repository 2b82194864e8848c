"""Running tasks on Dask. The only package that imports it."""
