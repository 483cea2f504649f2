# A simulated cohort: the same models, scored by row and on new people. Runs offline.
dataset: {type: simulated, subjects: 16, effect: 2}
selector: {type: anova, k: 5}
models:
  knn:
    type: knn
    search: {n_neighbors: [1, 5, 15], weights: [uniform, distance]}
  tree: decision_tree
  logistic: logistic_regression
splits:
  by_row: {type: holdout, by: row}
  new_people: loso
