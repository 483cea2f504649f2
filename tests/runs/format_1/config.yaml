name: format_1
dataset:
  type: simulated
  features:
  - MEAN_RR
  - RMSSD
  - LF
  - HF
  drop: []
  classes: null
  positive: null
  where: {}
  exclude_subjects: []
  sample: null
  missing_values: {}
  complete: []
  ordinal: {}
  subjects: 4
  minutes: 8.0
  step: 30.0
  effect: 2.0
  individuality: 1.0
  seed: 0
preprocess:
  impute: median
  scale: standard
  balance: none
selector:
  type: anova
  k: 2
  swap: null
models:
  knn:
    type: knn
    n_neighbors: 5
    weights: uniform
    metric: minkowski
    p: 2.0
    algorithm: auto
    search:
      n_neighbors:
      - 1
      - 3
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
    probability: false
tuning:
  folds: 5
  metric: accuracy
splits:
  by_row:
    type: holdout
    by: row
    test_size: 0.2
    repeats: 1
  new_people:
    type: loso
    by: subject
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
explain:
  model:
  - knn
  split: null
  rows: per_class
  count: null
  samples: 200
  seeds: 2
published: []
reproduction:
  paper: null
  stand_in: false
  strict_split: null
  strict_models: {}
