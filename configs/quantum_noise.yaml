# The quantum one-class SVM against noise and shots, on four qubits. WESAD stands in for Onim et al.'s data.
# Every row is a noisy simulation, so the samples are smaller than the paper's and nothing is searched.
dataset:
  type: wesad
  step: 1
  classes: {baseline: baseline, stress: tsst}
selector: {type: gini_tree, k: 8}
models:
  exact: &detector {type: quantum_one_class_svm, nu: 0.3, max_rows: 400}
  depolarised: *detector
  damped: *detector
  misread: *detector
  sampled: *detector
  device: {<<: *detector, shots: 100}
sweep:
  models.depolarised.noise.depolarising: [0.01, 0.1, 0.3]
  models.damped.noise.amplitude_damping: [0.01, 0.1, 0.3]
  models.misread.noise.readout: [0.1]
  models.sampled.shots: [1, 10, 100, 1000]
  models.device.noise.depolarising: [0.01, 0.1, 0.3]
splits:
  paper: {type: sampled, train_per_class: 400, test_per_class: 200, by: row}
  new_people: {type: sampled, train_per_class: 400, test_per_class: 200}
metrics: [accuracy, roc_auc]
reproduction: {paper: Onim et al. 2025, stand_in: true}
published:
  - {model: exact, split: paper, metric: accuracy, value: 0.61}
# Our own earlier scores. The tolerances allow for a tree that picks other features, most of all on new people.
expect:
  - {model: exact, split: paper, metric: accuracy, value: 0.77, tolerance: 0.06}
  - {model: "sampled[shots=100]", split: paper, metric: accuracy, value: 0.77, tolerance: 0.06}
  - {model: "damped[amplitude_damping=0.3]", split: paper, metric: accuracy, value: 0.58, tolerance: 0.08}
