"""The workbench: a site on which scholars see, compare and judge a run's results."""
