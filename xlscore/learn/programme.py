"""The SVM's quadratic programme in cvxopt, with a KKT solver whose matrix is columns × columns."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from xlscore.arrays import Floats
from xlscore.errors import InputError

try:
    from cvxopt import lapack, matrix, solvers
except ImportError as error:
    raise InputError(
        "the SVM needs cvxopt, which is not installed, or has no wheel for this Python. Run `pip install cvxopt`, "
        "use Python 3.12, or choose another method."
    ) from error


def cholesky(system: Floats) -> Callable[[Floats], Floats]:
    """A solver for a positive semi-definite system.

    One-hot columns are collinear, so with a large C the system is singular but for rounding. Its diagonal is
    raised by as little as lets it factorise.
    """
    for share in (1e-15, 1e-13, 1e-10, 1e-7):
        factor = matrix(system + np.diag(share * system.diagonal()))
        with suppress(ArithmeticError):
            lapack.potrf(factor)
            break
    else:
        raise ArithmeticError("singular system")

    def solve(right: Floats) -> Floats:
        solution = matrix(right)
        lapack.potrs(factor, solution)
        return _view(solution)

    return solve


def solve_programme(rows: Floats, upper: Floats, penalty: Floats, enough: float) -> Floats:
    """Minimise ½ Σ penalty · w² + Σ upper · ξ, where rows · w ≥ 1 − ξ and ξ ≥ 0, to 1e-9 or within `enough`.

    Returns w. The margins' multipliers 0 ≤ α ≤ upper solve the dual that Falkowski and Clausen state, and
    cvxopt iterates on both problems at once. Here w is a variable, since Σ α y x cancels badly when C is large.
    """
    count, size = rows.shape

    def quadratic(x: Any, out: Any, alpha: float = 1.0, beta: float = 0.0) -> None:
        result = _view(out)
        result *= beta
        result[:size] += alpha * penalty * _view(x)[:size]

    def constraints(x: Any, out: Any, alpha: float = 1.0, beta: float = 0.0, trans: str = "N") -> None:
        x, result = alpha * _view(x), _view(out)
        result *= beta
        if trans == "N":
            result[:count] -= rows @ x[:size] + x[size:]
            result[count:] -= x[size:]
        else:
            result[:size] -= x[:count] @ rows
            result[size:] -= x[:count] + x[count:]

    def factorise(scaling: Any) -> Callable[[Any, Any, Any], None]:
        """Eliminating each row's ξ and its two multipliers leaves (penalty + rowsᵀ D rows) w = right."""
        roots = _view(scaling["di"]).copy()
        on_margin, on_slack = roots[:count] ** 2, roots[count:] ** 2
        both = on_margin + on_slack
        diagonal = on_margin * on_slack / both
        scaled = rows * np.sqrt(diagonal)[:, None]
        solve_weights = cholesky(scaled.T @ scaled + np.diag(penalty))

        def solve(x: Any, _: Any, z: Any) -> None:
            x, z = _view(x), _view(z)
            apart, pull = z[:count] - z[count:], x[size:] / both
            x[:size] = solve_weights(x[:size] - (diagonal * apart + on_margin * pull) @ rows)
            change = (rows @ x[:size] + apart) / both
            x[size:] = pull - on_margin * change - z[count:]
            z[:count] = -roots[:count] * (on_slack * change + pull)
            z[count:] = roots[count:] * (on_margin * change - pull)

        return solve

    linear = matrix(np.append(np.zeros(size), upper))
    bounds = matrix(np.repeat([-1.0, 0.0], count))
    start = {
        "x": matrix(np.append(np.zeros(size), np.full(count, 2.0))),
        "s": matrix(np.repeat([1.0, 2.0], count)),
        "z": matrix(np.tile(upper / 2, 2)),
    }
    # Where rounding stalls the iterations short of one tolerance, the next is tried.
    for tolerance, refinement in (1e-9, 0), (1e-8, 2), (1e-6, 2), (1e-4, 2):
        options = {"reltol": tolerance, "abstol": enough, "feastol": 10 * tolerance, "refinement": refinement}
        with suppress(ArithmeticError, ValueError), np.errstate(all="ignore"):
            found = solvers.coneqp(
                quadratic, linear, constraints, bounds, initvals=start, kktsolver=factorise,
                options={**options, "show_progress": False, "maxiters": 150},
            )  # fmt: skip
            if found["status"] == "optimal":
                return _view(found["x"])[:size].copy()
    raise InputError(
        "the SVM's quadratic programme could not be solved. Give the option svm_c a smaller number."
    )


def _view(vector: Any) -> Floats:
    return np.asarray(vector)[:, 0]
