"""Neural networks on a graph of subjects."""
