"""Catalogues, shelfmarks, known joins, IIIF and decoding: what a library hands to gdask."""
