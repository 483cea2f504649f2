"""The SWELL k-NN search as one writes it by hand. Prints the chosen settings and the test score.

A second argument names a column to predict as a number.
"""

import sys

import pandas as pd
from sklearn.feature_selection import SelectKBest, f_classif, f_regression
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

table = pd.read_parquet(sys.argv[1])
score = sys.argv[2:]
features = table.drop(columns=["subject", "time", "condition", *score], errors="ignore").to_numpy()
labels = table[score[0]].to_numpy() if score else pd.factorize(table["condition"], sort=True)[0]
train, test, train_labels, test_labels = train_test_split(
    features, labels, test_size=0.2, stratify=None if score else labels, random_state=0
)
ranking, model = (f_regression, KNeighborsRegressor()) if score else (f_classif, KNeighborsClassifier())
steps = Pipeline([("select", SelectKBest(ranking, k=3)), ("scale", StandardScaler()), ("knn", model)])
grid = {"knn__n_neighbors": [1, 3, 5, 7, 9, 11, 15, 21], "knn__weights": ["uniform", "distance"]}
search = GridSearchCV(steps, grid, scoring="neg_mean_absolute_error" if score else None, cv=5, n_jobs=2)
search.fit(train, train_labels)
print(search.best_params_["knn__n_neighbors"], abs(search.score(test, test_labels)))
