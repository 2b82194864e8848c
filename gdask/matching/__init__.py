"""Ranking a query against the collection: search, rescoring, calibration and constraints."""
