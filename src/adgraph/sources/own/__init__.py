"""Feature sets that the user names: tables, parcellations and label images."""
