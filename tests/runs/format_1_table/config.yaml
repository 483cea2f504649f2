name: experiment
dataset:
  type: table
  features: null
  drop: []
  classes: null
  positive: null
  where: {}
  exclude_subjects: []
  sample: null
  missing_values: {}
  complete: []
  ordinal: {}
  path: dataset.parquet
  sheet: null
  target: label
  keep_items: false
  subject: subject
  time: time
  window: null
preprocess:
  impute: median
  scale: standard
  balance: none
selector: null
models:
  margin:
    type: svm
    C: 1.0
    kernel: rbf
    gamma: scale
    degree: 3
    coef0: 0.0
    tol: 0.001
    max_iter: -1
    class_weight: null
    shrinking: true
    cache_size: 200.0
    random_state: null
    probability: false
tuning:
  folds: 5
  metric: accuracy
splits:
  holdout:
    type: holdout
    by: auto
    test_size: 0.2
    repeats: 1
metrics:
- accuracy
- f1
- mcc
training_scores: false
seed: 0
sweep: {}
expect: []
fail_on: []
permutations: 0
explain: null
published: []
reproduction:
  paper: null
  stand_in: false
  strict_split: null
  strict_models: {}
