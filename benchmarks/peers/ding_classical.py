"""Ding et al.'s classical experiment as one writes it by hand, on the given folds. Prints the accuracy on each."""

import json
import sys
from pathlib import Path

import pandas as pd
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier, RandomForestClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

table = pd.read_csv(sys.argv[1])
features, labels = table.drop(columns="sl").to_numpy(), table["sl"].to_numpy()
folds = json.loads(Path(sys.argv[2]).read_text())
forest = RandomForestClassifier(200, max_depth=50, random_state=0)
boosting = GradientBoostingClassifier(n_estimators=200, max_depth=50, random_state=0)
models = {
    "vote": VotingClassifier([("forest", forest), ("boosting", boosting)], voting="soft"),
    "forest": forest,
    "boosting": boosting,
    "adaboost": AdaBoostClassifier(
        DecisionTreeClassifier(max_depth=50), n_estimators=200, learning_rate=0.2, random_state=0
    ),
    "logistic": LogisticRegression(),
    "svm": SVC(kernel="linear"),
}
# One call for the hold-out and the ten folds keeps both cores busy.
scores = {
    name: cross_validate(make_pipeline(StandardScaler(), model), features, labels, cv=folds, n_jobs=2)["test_score"]
    for name, model in models.items()
}
print(pd.DataFrame(scores).to_json(double_precision=15))
