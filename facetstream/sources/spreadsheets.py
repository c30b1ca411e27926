"""A date that a spreadsheet saved without its format: the days since 1900, such as 46095.4."""

DAY_NUMBERS = range(36_526_000, 58_441_000)
"""The years 2000 to 2059, as the milliseconds that such a number is mistaken for."""
DAY_NUMBER = "a spreadsheet's number for a day. Format the column as dates, and export it again."
