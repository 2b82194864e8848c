"""What each page and download shows, computed from the run and the verdicts."""
