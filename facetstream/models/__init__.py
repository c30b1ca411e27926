"""AttriBERT, EX3 and the blends, what runs them, and the model folder."""
