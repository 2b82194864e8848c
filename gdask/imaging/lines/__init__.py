"""Text lines: their angle and pitch, and the blocks that they form."""
