"""From YAML to a validated `Experiment`."""
