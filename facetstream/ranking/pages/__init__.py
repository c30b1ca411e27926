"""One file for each kind of page, named as the page is, with its `rank`."""
