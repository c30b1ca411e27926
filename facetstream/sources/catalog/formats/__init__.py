"""One file for each catalogue format. A `Layout` that is defined here is found by its `NAME`."""
