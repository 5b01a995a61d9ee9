"""The tables that ADNI offers for download."""
