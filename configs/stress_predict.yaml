# Three stress tasks against the rests around them, with the recipe of wesad_wrist.
# That recipe was chosen on this dataset, so its score here is a little flattering.
dataset:
  type: stress_predict
  window: 60
  step: 10
  normalise: {type: trailing, minutes: [10, 22], keep_raw: true}
  average: 60
models:
  detector:
    type: vote
    voting: soft
    features: [eda_*, bvp_*, hrv_coverage_*]
    estimators:
      logistic: {type: logistic_regression, C: 0.01, max_iter: 300}
      trees: {type: extra_trees, n_estimators: 100, min_samples_leaf: 5}
splits: [loso]
metrics: [accuracy, f1, mcc, sensitivity, specificity]
