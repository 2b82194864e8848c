"""The workbench's HTTP routes: pages, the JSON API, and files."""
