"""The learners as scikit-learn classifiers. Each takes the cost of misclassifying a row as its `sample_weight`."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from numbers import Integral, Real
from typing import Any, Self

import numpy as np

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
    from sklearn.utils import check_array, check_random_state, check_scalar, get_tags
    from sklearn.utils.metaestimators import available_if
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "xlscore.estimators needs scikit-learn 1.6 or later. Install it with: pip install -U scikit-learn"
    ) from error

from xlscore.arrays import Flags, Floats, Ints
from xlscore.errors import InputError, InseparableError
from xlscore.learn.dipol import dipol
from xlscore.learn.inputs import Hyperplane, without_negative_costs
from xlscore.learn.packed import Packed, examples, pack_sparse
from xlscore.learn.perceptron import perceptron
from xlscore.learn.pocket import pocket
from xlscore.learn.regions import FAR
from xlscore.learn.resample import resample
from xlscore.learn.space import standardised

__all__ = ["CostPerceptron", "CostResampler", "Dipol", "LinearSVM", "PocketClassifier"]

_positive = partial(check_scalar, target_type=Real, min_val=0, max_val=math.inf, include_boundaries="neither")
_count = partial(check_scalar, target_type=Integral, min_val=1)


class _Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    def _examples(self, X: Any, y: Any, sample_weight: Any, **checks: Any) -> tuple[Any, Ints, Floats]:
        """The inputs, each row's place in `classes_`, and its cost."""
        X, y = validate_data(self, X, y, **checks)
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        if len(self.classes_) < 2:
            raise InputError("y has only one class. Give rows of two classes.")
        cost = 1.0 if sample_weight is None else sample_weight
        cost = np.full(len(y), cost) if isinstance(cost, Real) else cost
        cost = check_array(cost, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
        if cost.shape != y.shape:
            raise InputError(
                f"sample_weight has the shape {cost.shape}. Give one cost for each of {len(y)} rows."
            )
        if not cost.any():
            raise InputError("every sample_weight is zero. Give some rows a cost.")
        return X, np.searchsorted(self.classes_, y), cost

    def _applicants(self, X: Any, **checks: Any) -> Any:
        check_is_fitted(self)
        return validate_data(self, X, reset=False, **checks)

    def _seed(self) -> int:
        if isinstance(self.random_state, Integral) and 0 <= int(self.random_state) < 2**32:
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31 - 1))


class _Linear(_Classifier):
    """Decides for ``classes_[1]`` where ``X @ coef_[0] + intercept_`` is positive."""

    _learn: Callable[[Packed, Flags, Floats], Hyperplane]

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """A row with a negative cost is learned as one of the other class."""
        X, labels, cost = self._examples(X, y, sample_weight, accept_sparse="csr", dtype=np.float64)
        if len(self.classes_) > 2:
            raise InputError(
                f"Only binary classification is supported, and y has {len(self.classes_)} classes. Use Dipol."
            )
        if not isinstance(X, np.ndarray):
            if not X.has_canonical_format:
                X = X.copy()
                X.sum_duplicates()
            counts = np.diff(X.indptr)
            is_sparse = 2 * counts.max() <= X.shape[1]
            X = pack_sparse(X.indices, X.data, counts, X.shape[1]) if is_sparse else X.toarray()
        packed, signed = examples(X, labels > 0, cost)
        plane = self._learn(packed, signed > 0, np.abs(signed))
        self.coef_, self.intercept_ = plane.weights[None, :], np.array([plane.offset])
        return self

    def decision_function(self, X: Any) -> Floats:
        return self._applicants(X, accept_sparse="csr") @ self.coef_[0] + self.intercept_[0]

    def predict(self, X: Any) -> Any:
        is_second = self.decision_function(X) > 0
        return self.classes_[is_second.astype(np.intp)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.sparse = True
        return tags


class PocketClassifier(_Linear):
    """The pocket algorithm with ratchet: the lowest training cost that a perceptron passes through.

    It learns on standardised columns, and `coef_` is in the units of X. It stops with no training error, or after
    `iterations` draws: by default a million, and twenty more for each row.
    """

    def __init__(self, iterations: int | None = None, *, random_state: Any = 0) -> None:
        self.iterations = iterations
        self.random_state = random_state

    def _learn(self, packed: Packed, is_good: Flags, cost: Floats) -> Hyperplane:
        iterations = None if self.iterations is None else _count(self.iterations, "iterations")
        space = standardised(packed)
        plane = pocket(space.packed, is_good, cost, seed=self._seed(), iterations=iterations)
        return space.hyperplane(np.append(plane.weights, plane.offset))


class CostPerceptron(_Linear):
    """Geibel and Wysotzki's perceptron with a cost for each row, averaged over `epochs` passes.

    It learns on standardised columns, and `coef_` is in the units of X. `margin` is their ε, which only scales the
    weights. `step` multiplies the usual steps, and `ridge` penalises the standardised weights' squared norm.
    """

    def __init__(
        self,
        epochs: int = 100,
        *,
        margin: float = 1.0,
        step: float = 1.0,
        ridge: float = 0.0,
        random_state: Any = 0,
    ) -> None:
        self.epochs = epochs
        self.margin = margin
        self.step = step
        self.ridge = ridge
        self.random_state = random_state

    def _learn(self, packed: Packed, is_good: Flags, cost: Floats) -> Hyperplane:
        space = standardised(packed)
        plane = perceptron(
            space.packed,
            is_good,
            cost,
            epochs=_count(self.epochs, "epochs"),
            seed=self._seed(),
            margin=_positive(self.margin, "margin"),
            step=_positive(self.step, "step"),
            ridge=_positive(self.ridge, "ridge", include_boundaries="left"),
        )
        return space.hyperplane(np.append(plane.weights, plane.offset))


class LinearSVM(_Linear):
    """The optimum of ``SVC(kernel="linear", C=C)``, in time linear in the rows.

    ``C=math.inf`` is the hard margin, which raises a ValueError on classes that no hyperplane separates.
    """

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def _learn(self, packed: Packed, is_good: Flags, cost: Floats) -> Hyperplane:
        from xlscore.learn.svm import svm  # It loads cvxopt.

        try:
            return svm(packed, is_good, cost, c=_positive(self.C, "C", include_boundaries="right"))
        except InseparableError:
            raise InseparableError(
                "the classes are not linearly separable, so there is no hard margin. Give C a finite number."
            ) from None


class Dipol(_Classifier):
    """DIPOL: clusters within each of any number of classes, and cost perceptrons between them.

    `clusters` is one number for all classes, or one for each of `classes_`; None cross-validates them. The numbers
    used are in `clusters_`, and the hyperplanes in `regions_`.
    """

    def __init__(self, clusters: int | Sequence[int] | None = None, *, random_state: Any = 0) -> None:
        self.clusters = clusters
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, labels, cost = self._examples(X, y, sample_weight, dtype=np.float64)
        self.regions_ = dipol(X, labels, cost, clusters=self.clusters, seed=self._seed())
        self.clusters_ = np.bincount(self.regions_.classes, minlength=len(self.classes_))
        return self

    def decision_function(self, X: Any) -> Floats:
        """How deep a row lies in each class's region; with two classes, in the second's rather than the first's."""
        depths = self._depths(X)
        return (depths[:, 1] - depths[:, 0]) / 2 if len(self.classes_) == 2 else depths

    def predict(self, X: Any) -> Any:
        deepest = self._depths(X).argmax(axis=1)
        return self.classes_[deepest]

    def _depths(self, X: Any) -> Floats:
        X = self._applicants(X, dtype=np.float64)
        depths = self.regions_.depths(X)
        # A class whose rows all cost nothing has no region.
        return np.pad(depths, ((0, 0), (0, len(self.classes_) - depths.shape[1])), constant_values=-FAR)


def _delegated(method: str) -> Any:
    return available_if(lambda self: hasattr(getattr(self, "estimator_", self.estimator), method))


class CostResampler(MetaEstimatorMixin, _Classifier):  # type: ignore[misc]
    """Fits a classifier that knows no costs to `factor` times the rows, drawn in proportion to their cost.

    The fitted copy is `estimator_`, seeded from `random_state` unless it has a seed. A class with a cost that the
    draws miss gets its dearest row added. With two classes, a row with a negative cost is drawn as one of the other.
    """

    def __init__(self, estimator: Any, *, factor: float = 1.0, random_state: Any = 0) -> None:
        self.estimator = estimator
        self.factor = factor
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        checked, labels, cost = self._examples(X, y, sample_weight, **self._checks())
        if (cost < 0).any():
            if len(self.classes_) > 2:
                raise InputError(
                    "a negative sample_weight needs two classes. Set it to 0, or relabel its row."
                )
            is_second, cost = without_negative_costs(labels > 0, cost)
            labels = is_second.astype(np.intp)
        seed = self._seed()
        rows = resample(cost, _positive(self.factor, "factor"), seed)
        for missed in np.setdiff1d(labels[cost > 0], labels[rows]):
            rows = np.append(rows, np.argmax(cost * (labels == missed)))
        drawn = X.iloc[rows] if hasattr(X, "iloc") else self._passed_on(X, checked)[rows]
        estimator = clone(self.estimator)
        for name, value in estimator.get_params().items():
            if name.endswith("random_state") and value is None:
                estimator.set_params(**{name: seed})
        self.estimator_ = estimator.fit(drawn, self.classes_[labels[rows]])
        self.classes_ = getattr(self.estimator_, "classes_", self.classes_)
        return self

    def predict(self, X: Any) -> Any:
        return self._ask("predict", X)

    @_delegated("predict_proba")  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        """Probabilities under the cost-weighted distribution, not those of default."""
        return self._ask("predict_proba", X)

    @_delegated("decision_function")  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Floats:
        return self._ask("decision_function", X)

    def _ask(self, method: str, X: Any) -> Any:
        checked = self._applicants(X, **self._checks())
        return getattr(self.estimator_, method)(self._passed_on(X, checked))

    @staticmethod
    def _passed_on(X: Any, checked: Any) -> Any:
        """A data frame stays one, since a pipeline may pick its columns by name."""
        return X if hasattr(X, "columns") else checked

    @staticmethod
    def _checks() -> dict[str, Any]:
        """Whether text, blanks and sparse matrices are welcome is for the wrapped estimator to say."""
        return {"accept_sparse": "csr", "dtype": None, "ensure_all_finite": False}

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        tags.input_tags = inner.input_tags
        if inner.classifier_tags:
            tags.classifier_tags = replace(inner.classifier_tags, multi_label=False)
        return tags
