# Sen et al.'s mixed set: the three lowest-ranked items give way to the three best campus factors.
# Their survey is private, so another survey of students in Bangladesh stands in, with the PSS-10 for the DASS.
dataset:
  type: student_pss
  sample: 578   # as many as the paper's
  target: {type: pss10, at_least: high}
  keep_items: true   # the paper's task: the label is a threshold on the sum of the ten items
  drop: [anxiety_*, depression_*]
models:
  items: {type: perceptron, features: pss_*}
  mixed:
    type: perceptron
    selector:
      type: mutual_information
      k: 10
      swap: {k: 3, features: &campus [age, gender, university, department, year, cgpa, scholarship]}
  # The strict task: the label from the factors that it is not computed from.
  campus: {type: perceptron, features: *campus}
splits:
  paper: {type: holdout, test_size: 0.3, repeats: 10}   # the paper draws it once
metrics: [accuracy, mcc]
training_scores: true
reproduction: {paper: Sen et al., stand_in: true, strict_split: paper, strict_models: {items: campus, mixed: campus}}
published:
  - {model: items, split: paper, metric: accuracy, value: 0.87}
  - {model: mixed, split: paper, metric: accuracy, value: 0.92}
# Measured with a plain script, as means over seeds.
expect:
  - {model: items, split: paper, metric: accuracy, value: 0.988, tolerance: 0.015}
  - {model: mixed, split: paper, metric: accuracy, value: 0.933, tolerance: 0.02}
