"""One file for each source of candidates. The `SOURCE` that is defined here is found by its pages."""
