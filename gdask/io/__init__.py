"""Files and addresses: locations, listings, HTTP, retries, and reading and writing tables."""
