"""What follows from a run's predictions: scores, intervals, tests, findings and the headline."""
