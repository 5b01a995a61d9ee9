"""One kernel for each block of features, with learned weights."""
