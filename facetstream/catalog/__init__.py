"""What can be offered now. Number 0 is no product and no value, so lists are padded with zeros."""
