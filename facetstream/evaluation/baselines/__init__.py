"""Simple methods to compare a model with, a module for each kind of page."""
