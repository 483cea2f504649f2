# Onim et al.'s quantum one-class SVM. Their data are private, so WESAD stands in.
# The paper gives no nu, scaling, depth or number of trials: these are our choice, and each model gets nine
# candidates. Its "classical dot product kernel" is read as `linear`. Each gamma is a bandwidth squared over
# four, which makes the two kernels alike for rows that are close.
dataset:
  type: wesad
  step: 1
  classes: {baseline: baseline, stress: tsst}
selector: {type: gini_tree, k: 8}
sweep: {selector.k: [8, 12]}
models:
  quantum:
    type: quantum_one_class_svm
    max_rows: 2000
    search: {nu: [0.1, 0.3, 0.5], bandwidth: [0.25, 0.5, 1]}
  rbf:
    type: one_class_svm
    max_rows: 2000
    search: {nu: [0.1, 0.3, 0.5], gamma: [0.015625, 0.0625, 0.25]}
  linear:
    type: one_class_svm
    kernel: linear
    max_rows: 2000
    search: {nu: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]}
tuning: {folds: 3}
splits:
  paper: {type: sampled, train_per_class: 2000, test_per_class: 750, by: row}
  new_people: {type: sampled, train_per_class: 2000, test_per_class: 750}
metrics: [accuracy, precision_binary, recall_binary, f1_binary]
reproduction: {paper: Onim et al. 2025, stand_in: true}
published:
  - {model: "quantum[k=8]", split: paper, metric: accuracy, value: 0.61}
  - {model: "quantum[k=12]", split: paper, metric: accuracy, value: 0.64}
  - {model: "quantum[k=12]", split: paper, metric: accuracy, value: 0.79, statistic: max}
  - {model: "linear[k=8]", split: paper, metric: accuracy, value: 0.57}
  - {model: "linear[k=12]", split: paper, metric: accuracy, value: 0.62}
  - {model: "linear[k=12]", split: paper, metric: accuracy, value: 0.77, statistic: max}
# Our own earlier scores. The tolerances allow for a tree that picks other features, most of all on new people.
expect:
  - {model: "quantum[k=12]", split: paper, metric: accuracy, value: 0.91, tolerance: 0.05}
  - {model: "linear[k=12]", split: paper, metric: accuracy, value: 0.92, tolerance: 0.05}
  - {model: "quantum[k=12]", split: new_people, metric: accuracy, value: 0.65, tolerance: 0.12}
