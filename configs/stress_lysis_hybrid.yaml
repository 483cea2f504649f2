# Ding et al.'s second data set, with the models of sayopillow_hybrid.
dataset: stress_lysis
models:
  vote:
    type: vote
    voting: soft
    estimators:
      forest: &forest {type: random_forest, n_estimators: 200, max_depth: 50}
      boosting: &boosting {type: gradient_boosting, n_estimators: 200, max_depth: 50}
  forest: *forest
  boosting: *boosting
  adaboost: {type: adaboost, n_estimators: 200, learning_rate: 0.2, max_depth: 50}
  logistic: logistic_regression
  svm: {type: svm, kernel: linear}
splits:
  paper: {type: holdout, test_size: 0.2, repeats: 10}   # the paper draws it once
metrics: [accuracy, precision, recall, f1]
# The table names no people and repeats no row, so the paper's split is already strict.
reproduction: {paper: Ding et al. 2023, strict_split: paper}
published:
  - {model: vote, split: paper, metric: accuracy, value: 1.00}
  - {model: forest, split: paper, metric: accuracy, value: 1.00}
  - {model: boosting, split: paper, metric: accuracy, value: 1.00}
  - {model: logistic, split: paper, metric: accuracy, value: 0.95}
  - {model: svm, split: paper, metric: accuracy, value: 0.98}
# With plain scikit-learn, every model scores 0.997 or more.
expect:
  - {model: vote, split: paper, metric: accuracy, value: 1.0, tolerance: 0.004}
  - {model: forest, split: paper, metric: accuracy, value: 1.0, tolerance: 0.004}
  - {model: boosting, split: paper, metric: accuracy, value: 1.0, tolerance: 0.004}
  - {model: adaboost, split: paper, metric: accuracy, value: 1.0, tolerance: 0.004}
  - {model: logistic, split: paper, metric: accuracy, value: 1.0, tolerance: 0.004}
  - {model: svm, split: paper, metric: accuracy, value: 1.0, tolerance: 0.004}
