"""Find joins among photographs of torn manuscript leaves."""
