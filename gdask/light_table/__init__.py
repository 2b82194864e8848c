"""The light table: pieces laid together at one scale, and their figure for print."""
