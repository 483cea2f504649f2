"""Who and what belongs together in a table, found from its values and so in any language."""
