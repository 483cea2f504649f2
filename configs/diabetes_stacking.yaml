# Khan et al.'s stack on the Frankfurt diabetes table, in which most rows have an exact copy.
# The paper does not say how it cleans the data. Its accuracies are whole counts out of 378, which is what an
# 80:20 split leaves after dropping these rows; the text says both 70:30 and 80:20.
dataset:
  type: diabetes_frankfurt
  missing_values: {Glucose: 0, BloodPressure: 0, BMI: 0}
  complete: [Glucose, BloodPressure, BMI]
preprocess: {scale: none}
models:
  stack_in_sample:
    type: stack
    estimators: &members [knn, gaussian_nb, lda, decision_tree]
    final_estimator: random_forest
    cv: in_sample
    stack_method: predict
  stack: {type: stack, estimators: *members, final_estimator: random_forest}
  knn: knn
  bayes: gaussian_nb
  lda: lda
  tree: decision_tree
splits:
  paper: {type: holdout, test_size: 0.2, repeats: 10, by: row}
  "70:30": {type: holdout, test_size: 0.3, repeats: 10, by: row}
  strict: {type: holdout, test_size: 0.3, repeats: 10}   # copies of a row stay together
metrics: [accuracy, precision_binary, recall_binary, f1_binary]
reproduction: {paper: Khan et al. 2022, strict_split: strict, strict_models: {stack_in_sample: stack}}
published:
  - {model: stack_in_sample, split: paper, metric: accuracy, value: 0.9735}
  - {model: knn, split: paper, metric: accuracy, value: 0.7857}
  - {model: bayes, split: paper, metric: accuracy, value: 0.7646}
  - {model: lda, split: paper, metric: accuracy, value: 0.7725}
  - {model: tree, split: paper, metric: accuracy, value: 0.7460}
# Measured with plain scikit-learn, as means over ten seeds: the first on these rows, the others on all 2,000,
# and for `strict` with the copies removed.
expect:
  - {model: stack_in_sample, split: paper, metric: accuracy, value: 0.9733, tolerance: 0.015}
  - {model: stack_in_sample, split: "70:30", metric: accuracy, value: 0.955, tolerance: 0.015}
  - {model: stack, split: "70:30", metric: accuracy, value: 0.954, tolerance: 0.015}
  - {model: knn, split: "70:30", metric: accuracy, value: 0.789, tolerance: 0.02}
  - {model: bayes, split: "70:30", metric: accuracy, value: 0.755, tolerance: 0.02}
  - {model: lda, split: "70:30", metric: accuracy, value: 0.778, tolerance: 0.02}
  - {model: tree, split: "70:30", metric: accuracy, value: 0.955, tolerance: 0.015}
  - {model: stack_in_sample, split: strict, metric: accuracy, value: 0.709, tolerance: 0.03}
  - {model: stack, split: strict, metric: accuracy, value: 0.744, tolerance: 0.03}
