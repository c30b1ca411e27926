"""From a request to its candidates, their features and their scores, within the shop's rules."""
