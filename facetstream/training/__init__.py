"""From a log and a catalogue to a model. Only the parts that fit a network need torch."""
