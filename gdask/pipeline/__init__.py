"""A run: its stages in order, and their execution on Dask."""
