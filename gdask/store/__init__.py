"""The Zarr store: its schema, writing it, and reading results from it."""
