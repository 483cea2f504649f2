"""Arrays in, arrays out: windows and their features."""
