"""Figures, in one style. Only the pages import this package, so a run without a report never loads matplotlib."""
