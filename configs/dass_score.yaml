# The DASS-42 stress score as a number, from the 28 items on anxiety and depression.
dataset:
  type: dass42
  target: {type: dass42, scale: stress, as: continuous}
models:
  ridge: ridge
  boosting: hist_gradient_boosting
splits: [kfold]
metrics: [mae, rmse, r2, spearman, ccc]
