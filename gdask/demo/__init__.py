"""Draws synthetic collections with known joins, for `gdask demo` and for tests."""
