"""The experiments, and the scores, statistics and rankings drawn from them."""
