"""A synthetic collection with known joins."""
