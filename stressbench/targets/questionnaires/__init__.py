"""Labels scored from a questionnaire's answers."""
