"""The Zarr store: its steps and segments, and the manifests that name a run's."""
