"""Where a dataset comes from: the user's files, a simulation or the catalogue."""
