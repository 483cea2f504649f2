"""Each command as a Python function. `stressbench` itself exports them."""
