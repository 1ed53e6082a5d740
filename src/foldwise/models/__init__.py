"""The built-in estimators, and the way from any `model` argument to a model of the core."""
