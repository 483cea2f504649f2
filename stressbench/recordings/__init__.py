"""One pipeline from a raw recording to rows, for training and `predict`: read, window, compute, normalise, label."""
