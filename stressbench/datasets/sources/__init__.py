"""One module for each type of dataset."""
