"""From scores to filters, groups and lists, their words, and their JSON."""
