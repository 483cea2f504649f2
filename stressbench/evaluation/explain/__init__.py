"""Explain held-out predictions, each with the model of the fold that held it out."""
