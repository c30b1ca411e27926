"""Explain: from a pool of candidates to groups under true headings."""
