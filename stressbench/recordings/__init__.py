"""From device exports and a sheet of phases to a table of labelled windows."""
