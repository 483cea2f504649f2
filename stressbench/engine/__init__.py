"""Plan the fits, share work between them, and execute them."""
