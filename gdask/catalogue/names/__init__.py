"""Shelfmarks, leaves and sides: file-name conventions, spelling and look-up."""
