# Ghose et al.'s four models on SWELL, with two, three and five features.
# The paper's table of searched values is lost, so the k-NN grid is our choice; the tree uses entropy,
# as the text says. The paper's top two features go by name, since here ANOVA puts HR narrowly second.
dataset: swell
selector: {type: anova, k: 3}
sweep: {selector.k: [3, 5]}
models:
  knn: &knn
    type: knn
    search:
      n_neighbors: [1, 3, 5, 7, 9, 11, 15, 21]
      weights: [uniform, distance]
  tree: &tree {type: decision_tree, criterion: entropy}
  logistic: logistic_regression
  bayes: gaussian_nb
  knn_pair: {<<: *knn, features: &pair [MEAN_RR, MEDIAN_RR], selector: null}
  tree_pair: {<<: *tree, features: *pair, selector: null}
  logistic_pair: {type: logistic_regression, features: *pair, selector: null}
  bayes_pair: {type: gaussian_nb, features: *pair, selector: null}
splits:
  paper: {type: holdout, test_size: 0.2, by: row}
  new_people: {type: kfold, folds: 5}
metrics: [accuracy, f1_weighted, mcc]
reproduction: {paper: Ghose et al. 2025, strict_split: new_people}
published:
  - {model: "knn[k=3]", split: paper, metric: accuracy, value: 0.993}
  - {model: "knn[k=3]", split: paper, metric: mcc, value: 0.988}
  - {model: "tree[k=3]", split: paper, metric: accuracy, value: 0.974}
  - {model: "tree[k=3]", split: paper, metric: mcc, value: 0.956}
  - {model: "logistic[k=3]", split: paper, metric: accuracy, value: 0.553}
  - {model: "logistic[k=3]", split: paper, metric: f1_weighted, value: 0.443}
  - {model: "bayes[k=3]", split: paper, metric: accuracy, value: 0.528}
  - {model: "bayes[k=3]", split: paper, metric: f1_weighted, value: 0.482}
  - {model: knn_pair, split: paper, metric: accuracy, value: 0.913}
  - {model: knn_pair, split: paper, metric: mcc, value: 0.853}
  - {model: tree_pair, split: paper, metric: accuracy, value: 0.910}
  - {model: tree_pair, split: paper, metric: mcc, value: 0.850}
# Measured with plain scikit-learn on another 80:20 split. The k-NN rows allow for another search result.
expect:
  - {model: "knn[k=3]", split: paper, metric: accuracy, value: 0.9949, tolerance: 0.005}
  - {model: "knn[k=3]", split: paper, metric: mcc, value: 0.989, tolerance: 0.01}
  - {model: "tree[k=3]", split: paper, metric: accuracy, value: 0.9758, tolerance: 0.005}
  - {model: "tree[k=3]", split: paper, metric: mcc, value: 0.960, tolerance: 0.005}
  - {model: "logistic[k=3]", split: paper, metric: accuracy, value: 0.5525, tolerance: 0.005}
  - {model: "logistic[k=3]", split: paper, metric: f1_weighted, value: 0.446, tolerance: 0.005}
  - {model: "bayes[k=3]", split: paper, metric: accuracy, value: 0.5254, tolerance: 0.005}
  - {model: "bayes[k=3]", split: paper, metric: f1_weighted, value: 0.480, tolerance: 0.005}
  - {model: knn_pair, split: paper, metric: accuracy, value: 0.9141, tolerance: 0.01}
  - {model: knn_pair, split: paper, metric: mcc, value: 0.856, tolerance: 0.01}
  - {model: tree_pair, split: paper, metric: accuracy, value: 0.9126, tolerance: 0.005}
  - {model: tree_pair, split: paper, metric: mcc, value: 0.854, tolerance: 0.005}
