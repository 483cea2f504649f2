# Ding et al.'s soft vote of a forest and boosting, with its rivals, on SaYoPillow.
# Their table of settings is lost: these come from the text, and the rest are scikit-learn's defaults.
dataset: sayopillow
selector: {type: extra_trees, k: 8}   # keeps all eight, as the paper does, and saves their importances
models:
  vote:
    type: vote
    voting: soft
    estimators:
      forest: &forest {type: random_forest, n_estimators: 200, max_depth: 50}
      boosting: &boosting {type: gradient_boosting, n_estimators: 200, max_depth: 50}
  forest: *forest
  boosting: *boosting
  # The text gives a depth of 50, but the published score is that of stumps.
  adaboost: {type: adaboost, n_estimators: 200, learning_rate: 0.2, max_depth: 50}
  adaboost_stumps: {type: adaboost, n_estimators: 200, learning_rate: 0.2}
  logistic: logistic_regression
  svm: {type: svm, kernel: linear}
  # The earlier approaches that the paper compares with.
  gaussian_svm: svm
  mlp: {type: mlp, max_iter: 1000}
  earlier_vote: {type: vote, estimators: [logistic_regression, svm, extra_trees]}
splits:
  paper: {type: holdout, test_size: 0.2, repeats: 10}   # the paper draws it once
  10-fold: {type: kfold, folds: 10}
metrics: [accuracy, precision, recall, f1]
# The table names no people and repeats no row, so nothing is stricter than the paper's own 10-fold.
reproduction: {paper: Ding et al. 2023, strict_split: 10-fold}
published:
  - {model: vote, split: paper, metric: accuracy, value: 1.00}
  - {model: vote, split: 10-fold, metric: accuracy, value: 1.00}
  - {model: forest, split: paper, metric: accuracy, value: 0.99}
  - {model: boosting, split: paper, metric: accuracy, value: 0.99}
  - {model: logistic, split: paper, metric: accuracy, value: 0.95}
  - {model: svm, split: paper, metric: accuracy, value: 0.95}
  - {model: adaboost, split: 10-fold, metric: accuracy, value: 0.67}
  - {model: adaboost_stumps, split: 10-fold, metric: accuracy, value: 0.67}
# Measured with plain scikit-learn, as means over ten seeds. Stumps score from 0.58 to 1.00 on an 80:20 split,
# by its draw, so only their 10-fold figure is checked.
expect:
  - {model: vote, split: paper, metric: accuracy, value: 0.983, tolerance: 0.01}
  - {model: vote, split: 10-fold, metric: accuracy, value: 0.986, tolerance: 0.01}
  - {model: forest, split: paper, metric: accuracy, value: 0.991, tolerance: 0.01}
  - {model: forest, split: 10-fold, metric: accuracy, value: 0.991, tolerance: 0.01}
  - {model: boosting, split: paper, metric: accuracy, value: 0.982, tolerance: 0.01}
  - {model: boosting, split: 10-fold, metric: accuracy, value: 0.986, tolerance: 0.01}
  - {model: adaboost, split: paper, metric: accuracy, value: 0.981, tolerance: 0.01}
  - {model: adaboost, split: 10-fold, metric: accuracy, value: 0.987, tolerance: 0.01}
  - {model: adaboost_stumps, split: 10-fold, metric: accuracy, value: 0.742, tolerance: 0.1}
  - {model: logistic, split: paper, metric: accuracy, value: 1.0, tolerance: 0.002}
  - {model: svm, split: paper, metric: accuracy, value: 1.0, tolerance: 0.002}
