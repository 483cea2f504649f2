"""Preprocessing, selectors, models, splits and metrics, each with its own part of the config's schema."""
