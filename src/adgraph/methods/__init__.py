"""The methods: what each declares, and its model, which sees arrays alone."""
