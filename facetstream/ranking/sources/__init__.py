"""One file for each source of candidates. Its `SOURCES` are found by their pages."""
