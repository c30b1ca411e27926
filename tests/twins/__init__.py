"""For each kernel, the same thing in plain Python or numpy, and a test that the two agree."""
