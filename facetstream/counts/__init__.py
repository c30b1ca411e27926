"""What shoppers did, counted."""
