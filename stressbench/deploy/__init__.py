"""Exported models: their card, their formats, and labelling new data with them."""
