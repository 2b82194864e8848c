"""Fits torn edges: describes a piece's edge, places two pieces, judges their seam, and assembles sheets."""
