# The detector of wesad_wrist in another lab, with other people and other stressors.
dataset:
  type: combined
  datasets:
    wesad: &recipe
      type: wesad
      window: 60
      step: 10
      normalise: {type: trailing, minutes: [10, 22], keep_raw: true}
      average: 60
    stress_predict: {<<: *recipe, type: stress_predict}
models:
  detector:
    type: vote
    voting: soft
    features: [eda_*, bvp_*, hrv_coverage_*]
    estimators:
      logistic: {type: logistic_regression, C: 0.01, max_iter: 300}
      trees: {type: extra_trees, n_estimators: 100, min_samples_leaf: 5}
splits:
  transfer: {type: transfer, train: wesad, test: stress_predict}
metrics: [accuracy, balanced_accuracy, mcc, roc_auc]
