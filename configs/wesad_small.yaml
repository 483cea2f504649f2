# The detector of wesad_wrist, beside one that fits in under 32 kB of C. See docs/deployment.md.
# The small one has ten trees of 16 leaves in place of a hundred full ones. That was chosen on Stress-Predict.
dataset:
  type: wesad
  window: 60
  step: 10
  normalise: {type: trailing, minutes: [10, 22], keep_raw: true}
  average: 60
models:
  full:
    type: vote
    voting: soft
    features: &features [eda_*, bvp_*, hrv_coverage_*]
    estimators:
      logistic: &logistic {type: logistic_regression, C: 0.01, max_iter: 300}
      trees: {type: extra_trees, n_estimators: 100, min_samples_leaf: 5}
  small:
    type: vote
    voting: soft
    features: *features
    estimators:
      logistic: *logistic
      trees: {type: extra_trees, n_estimators: 10, min_samples_leaf: 5, max_leaf_nodes: 16}
splits: [loso]
metrics: [accuracy, f1, mcc, sensitivity, specificity]
