# Ghose et al.'s k-NN on SWELL, under their protocol and on new people.
# The paper's table of searched values is lost, so the grid is our choice.
dataset: swell
selector: {type: anova, k: 3}
models:
  knn:
    type: knn
    search:
      n_neighbors: [1, 3, 5, 7, 9, 11, 15, 21]
      weights: [uniform, distance]
tuning: {folds: 5, metric: accuracy}
splits:
  paper: {type: holdout, test_size: 0.2, by: row}
  new_people: {type: kfold, folds: 5}
metrics: [accuracy, f1, mcc]
reproduction: {paper: Ghose et al. 2025, strict_split: new_people}
published:
  - {model: knn, split: paper, metric: accuracy, value: 0.993}
  - {model: knn, split: paper, metric: mcc, value: 0.988}
expect:
  - {model: knn, split: paper, metric: accuracy, value: 0.993, tolerance: 0.005}
  - {model: knn, split: new_people, metric: accuracy, value: 0.41, tolerance: 0.05}
