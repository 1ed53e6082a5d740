"""Encoding models: ridge regression from feature spaces to many responses."""
