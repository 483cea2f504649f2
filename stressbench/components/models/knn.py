"""k nearest neighbours, with a whole grid scored from one query."""

from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from stressbench.components.models import Model, Prediction, Workspace, models
from stressbench.components.neighbours import NeighbourClassifier, NeighbourIndex, Vote

# Beyond this many features a k-d tree prunes little, and scikit-learn also compares every pair.
MOST_FEATURES_FOR_A_TREE = 15


@models.register("knn")
class Knn(Model):
    """k nearest neighbours. Rows tied at the k-th distance share the votes that are left."""

    threaded = True

    n_neighbors: PositiveInt = 5
    weights: Literal["uniform", "distance"] = "uniform"
    metric: Literal["minkowski", "euclidean", "manhattan", "chebyshev"] = "minkowski"
    p: Annotated[float, Field(ge=1)] = 2
    algorithm: Literal["auto", "kd_tree", "brute"] = "auto"

    def libraries(self, n_features: int) -> list[str]:
        return ["scipy.spatial", *(["sklearn.neighbors"] if self._is_brute(n_features) else [])]

    def fit(self, work: Workspace) -> NeighbourClassifier:
        if self.n_neighbors > len(work.labels):
            raise ValueError(f"n_neighbors is {self.n_neighbors}, but there are {len(work.labels)} training rows")
        norm, brute = search = self._search(work)
        index = work.shared(
            ("neighbour index", search),
            lambda: NeighbourIndex(work.features, work.labels, len(work.classes), norm, brute),
            "fit",
        )
        return NeighbourClassifier(index, self._vote)

    def predict(self, work: Workspace) -> Prediction:
        index, search = self.fit(work).index, self._search(work)
        alike = [peer for peer in work.peers if isinstance(peer, Knn) and peer._search(work) == search]
        votes = frozenset(peer._vote for peer in [self, *alike] if peer.n_neighbors <= len(work.labels))
        shares = work.shared(("votes", search, votes), lambda: index.poll(work.test, votes, work.threads), "predict")
        return Prediction.from_probabilities(shares[self._vote])

    @property
    def _vote(self) -> Vote:
        return Vote(self.n_neighbors, by_distance=self.weights == "distance")

    def _search(self, work: Workspace) -> tuple[float, bool]:
        norm = {"minkowski": self.p, "euclidean": 2, "manhattan": 1, "chebyshev": float("inf")}[self.metric]
        return norm, self._is_brute(work.features.shape[1])

    def _is_brute(self, n_features: int) -> bool:
        return self.algorithm == "brute" or (self.algorithm == "auto" and n_features > MOST_FEATURES_FOR_A_TREE)
