"""The run folder. No other package knows the names of its files."""
