# Khan et al.'s stack on ten-year heart disease. The paper does not say how it fills gaps; we take medians.
dataset: cardiovascular
preprocess: {impute: median, scale: none}
models:
  stack_in_sample:
    type: stack
    estimators: &members [knn, gaussian_nb, lda, decision_tree]
    final_estimator: svm
    cv: in_sample
    stack_method: predict
  stack: {type: stack, estimators: *members, final_estimator: svm}
  knn: knn
  bayes: gaussian_nb
  lda: lda
  tree: decision_tree
  svm: svm
splits:
  paper: {type: holdout, test_size: 0.3, repeats: 10}   # the paper draws it once
metrics: [accuracy, precision_binary, recall_binary, f1_binary, mcc]
# Each row is another person, so the paper's split is already strict.
reproduction: {paper: Khan et al. 2022, strict_split: paper, strict_models: {stack_in_sample: stack}}
published:
  - {model: stack_in_sample, split: paper, metric: accuracy, value: 0.8871}
  - {model: knn, split: paper, metric: accuracy, value: 0.8377}
  - {model: bayes, split: paper, metric: accuracy, value: 0.8256}
  - {model: lda, split: paper, metric: accuracy, value: 0.8426}
  - {model: tree, split: paper, metric: accuracy, value: 0.8523}
  - {model: svm, split: paper, metric: accuracy, value: 0.8472}
# Measured with plain scikit-learn, as means over ten seeds.
expect:
  - {model: stack_in_sample, split: paper, metric: accuracy, value: 0.760, tolerance: 0.015}
  - {model: stack, split: paper, metric: accuracy, value: 0.851, tolerance: 0.01}
  - {model: knn, split: paper, metric: accuracy, value: 0.836, tolerance: 0.01}
  - {model: bayes, split: paper, metric: accuracy, value: 0.828, tolerance: 0.015}
  - {model: lda, split: paper, metric: accuracy, value: 0.854, tolerance: 0.01}
  - {model: tree, split: paper, metric: accuracy, value: 0.760, tolerance: 0.015}
  - {model: majority, split: paper, metric: accuracy, value: 0.850, tolerance: 0.005}
