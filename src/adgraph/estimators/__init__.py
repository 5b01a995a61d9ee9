"""The methods as scikit-learn estimators, on the code that the pipeline runs."""
