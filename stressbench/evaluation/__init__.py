"""Verdicts on a finished run: statistics and checks."""
