"""The SWELL k-NN search as one writes it by hand. Prints the chosen settings and the test accuracy."""

import sys

import pandas as pd
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

table = pd.read_parquet(sys.argv[1])
features = table.drop(columns=["subject", "time", "condition"]).to_numpy()
labels = pd.factorize(table["condition"], sort=True)[0]
train, test, train_labels, test_labels = train_test_split(
    features, labels, test_size=0.2, stratify=labels, random_state=0
)
steps = Pipeline([("select", SelectKBest(k=3)), ("scale", StandardScaler()), ("knn", KNeighborsClassifier())])
grid = {"knn__n_neighbors": [1, 3, 5, 7, 9, 11, 15, 21], "knn__weights": ["uniform", "distance"]}
search = GridSearchCV(steps, grid, cv=5, n_jobs=2).fit(train, train_labels)
print(search.best_params_["knn__n_neighbors"], search.score(test, test_labels))
