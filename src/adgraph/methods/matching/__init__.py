"""Selection by LASSO or graph matching, and the multi-kernel machines."""
