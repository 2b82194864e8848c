"""Pixels a millimetre: measured on rulers and graph paper, then decided for a whole collection."""
