"""The blends' features. Whatever a file here registers is trained on, by the next `train`."""
