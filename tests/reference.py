"""Slow, dense references that share no code with the package.

Everything here forms the whole kernel matrix and solves from scratch, so that each
function can be checked against its formula by eye.
"""

from typing import NamedTuple

import clarabel
import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist, pdist

# A coefficient within this fraction of its larger bound from 0 or a bound is there.
AT_BOUND = 1e-12
# The smallest weight that ORLS-SVDD gives a row.
WEIGHT_FLOOR = 1e-6


class Kernel(NamedTuple):
    """A kernel with scikit-learn's parameters; call it for the matrix k(A_i, B_j)."""

    kernel: str = "rbf"
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 0.0

    def __call__(self, A, B):
        A, B = np.atleast_2d(A), np.atleast_2d(B)
        if self.kernel == "rbf":
            return np.exp(-self.gamma * cdist(A, B, "sqeuclidean"))
        if self.kernel == "laplacian":
            return np.exp(-self.gamma * cdist(A, B, "cityblock"))
        if self.kernel == "poly":
            return (self.gamma * (A @ B.T) + self.coef0) ** self.degree
        if self.kernel == "linear":
            return A @ B.T
        raise ValueError(f"unknown kernel {self.kernel!r}")


def scale_gamma(X, weights=None):
    """Return 1 / (features x the weighted variance of all entries of X)."""
    mean = np.average(X.mean(axis=1), weights=weights)
    return 1 / np.average(((X - mean) ** 2).sum(axis=1), weights=weights)


def median_gamma(X, kernel="rbf"):
    """Return 4 / the median non-zero distance, as the kernel measures distance."""
    distances = pdist(X, "cityblock" if kernel == "laplacian" else "sqeuclidean")
    return 4 / np.median(distances[distances > 0])


# The quadratic programme of the support vector models:
#     minimise 1/2 theta' K theta - y' theta + epsilon |theta|_1
#     subject to sum(theta) = total and lower_i <= theta_i <= upper_i.
# Wherever a `Box` is taken, a plain C stands for that of regression: -C, C and 0.


class Box(NamedTuple):
    """The bounds of each coefficient, and their sum."""

    lower: np.ndarray
    upper: np.ndarray
    total: float = 0.0

    @property
    def size(self):
        return np.maximum(self.upper, -self.lower)


def _as_box(box, like):
    lower, upper, total = box if isinstance(box, Box) else (-box, box, 0.0)
    return Box(lower + np.zeros(len(like)), upper + np.zeros(len(like)), total)


def svr_sets(theta, box):
    """Name the set of each row, from its coefficient alone."""
    box = _as_box(box, theta)
    near = AT_BOUND * box.size
    at_bound = (theta >= box.upper - near) | (theta <= box.lower + near)
    return np.select([np.abs(theta) <= near, at_bound], ["remaining", "error"], "support")


def bias_intervals(K, y, box, epsilon, theta):
    """Return, for each row, the least and greatest b at which its condition holds.

    With h = K theta + b - y, a row whose theta could still rise needs h >= -epsilon
    (+epsilon while theta < 0), and one whose theta could still fall needs
    h <= +epsilon (-epsilon while theta > 0).
    """
    box = _as_box(box, y)
    near = AT_BOUND * box.size
    least_h = np.where(theta < -near, epsilon, -epsilon)
    greatest_h = np.where(theta > near, -epsilon, epsilon)
    least_h = np.where(theta >= box.upper - near, -np.inf, least_h)
    greatest_h = np.where(theta <= box.lower + near, np.inf, greatest_h)
    residual = y - K @ theta
    return residual + least_h, residual + greatest_h


def middle_bias(K, y, box, epsilon, theta):
    """Return the middle of the interval of optimal b, or its end if it has only one."""
    least, greatest = bias_intervals(K, y, box, epsilon, theta)
    return np.mean([end for end in (least.max(), greatest.min()) if not np.isinf(end)])


def svr_violation(K, y, box, epsilon, theta, b):
    """Return the worst breach of the margins, the bounds and the sum; NaN if any is."""
    box = _as_box(box, y)
    least, greatest = bias_intervals(K, y, box, epsilon, theta)
    bounds = [theta - box.upper, box.lower - theta, [abs(theta.sum() - box.total)]]
    return np.concatenate([least - b, b - greatest, *bounds]).max()


def solve_svr(K, y, box, epsilon):
    """Return the optimal (theta, b), with b in the middle of its interval."""
    box, centred = _as_box(box, y), y - np.median(y)
    theta = _polish(K, centred, box, epsilon, _interior_point(K, centred, box, epsilon))
    return theta, middle_bias(K, y, box, epsilon, theta)


def _interior_point(K, y, box, epsilon):
    """Solve the quadratic programme in (theta, t), where |theta| <= t <= the larger bound."""
    n = len(y)
    eye = sparse.identity(n)
    quadratic = sparse.block_diag([sparse.triu(K), sparse.csc_matrix((n, n))], "csc")
    linear = np.concatenate([-y, np.full(n, float(epsilon))])
    rows = [[np.ones((1, n)), None], [eye, -eye], [-eye, -eye], [None, eye]]
    rows += [[eye, None], [-eye, None]]
    limits = np.concatenate([[box.total], np.zeros(2 * n), box.size, box.upper, -box.lower])
    cones = [clarabel.ZeroConeT(1), clarabel.NonnegativeConeT(5 * n)]
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    settings.max_threads = 1
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = 1e-12
    solver = clarabel.DefaultSolver(
        quadratic, linear, sparse.bmat(rows, "csc"), limits, cones, settings
    )
    return np.array(solver.solve().x[:n])


def _polish(K, y, box, epsilon, theta):
    """Finish a nearly optimal theta with the textbook primal active-set method.

    An interior-point solution only approaches its bounds, which leaves predictions
    off by about the square root of its gap. This returns only a certified optimum.
    """
    for end in (0.0, box.lower, box.upper):
        theta = np.where(np.abs(theta - end) < 1e-8 * box.size, end, theta)
    theta = np.clip(theta, box.lower, box.upper)
    free = (theta != 0) & (box.lower < theta) & (theta < box.upper)
    sign = np.sign(theta)
    # Some hundred roundings of the largest sum that a margin is made of.
    tolerance = 1e-12 + 2e-14 * (np.abs(K) @ np.abs(theta) + np.abs(y)).max()

    for _ in range(20 * len(y) + 100):
        if free.any():
            b, blocked = _newton_step(K, y, box, epsilon, theta, sign, free)
            if blocked is not None:
                free[blocked] = False
                continue
        middle = middle_bias(K, y, box, epsilon, theta)
        if svr_violation(K, y, box, epsilon, theta, middle) <= tolerance:
            return theta
        least, greatest = bias_intervals(K, y, box, epsilon, theta)
        if not free.any():
            b = middle
        breach = np.where(free, 0.0, np.maximum(least - b, b - greatest))
        worst = breach.argmax()
        if breach[worst] > tolerance / 2:
            free[worst] = True
            sign[worst] = np.sign(theta[worst]) or (1 if least[worst] > b else -1)
    raise RuntimeError("the reference solver did not reach the optimum")


def _newton_step(K, y, box, epsilon, theta, sign, free):
    """Move the free part of theta, in place, towards its margins.

    Returns the b of the full step, and the row whose bound cut it short, if any.
    """
    rows = np.flatnonzero(free)
    system = np.ones((len(rows) + 1, len(rows) + 1))
    # The ridge damps the step, not the problem: duplicate rows make K singular.
    system[:-1, :-1] = K[np.ix_(rows, rows)] + 1e-12 * K.max() * np.eye(len(rows))
    system[-1, -1] = 0.0
    shortfall = y[rows] - epsilon * sign[rows] - K[rows] @ theta
    solution = np.linalg.solve(system, np.append(shortfall, box.total - theta.sum()))
    step, b = solution[:-1], solution[-1]

    outer = np.where(sign > 0, box.upper, box.lower)
    ends = np.where(step * sign[rows] > 0, outer[rows], 0.0)
    moving = np.abs(step) > AT_BOUND * box.size[rows] / 10
    room = np.divide(ends - theta[rows], step, out=np.ones(len(rows)), where=moving)
    first = room.argmin()
    theta[rows] += np.clip(room[first], 0.0, 1.0) * step
    if room[first] >= 1:
        return b, None
    theta[rows[first]] = ends[first]
    return b, rows[first]


# ORLS-SVDD:
#     H = K + diag(1 / (2 C w_i)),  alpha = 1/2 H^-1 (k + eta e),  e' alpha = 1.


class Description:
    """The direct solution of ORLS-SVDD for rows whose weights are given."""

    def __init__(self, kernel, X, weights, C=1.0):
        self.kernel, self.X = kernel, np.asarray(X, dtype=float)
        self.K = kernel(self.X, self.X)
        self.H = self.K + np.diag(1 / (2 * C * np.asarray(weights)))
        self.H_inv = np.linalg.inv(self.H)
        # One system for alpha and eta: combining the solves for k and for e would cancel.
        e = np.ones((len(self.X), 1))
        bordered = np.block([[2 * self.H, -e], [e.T, np.zeros((1, 1))]])
        self.alpha = np.linalg.solve(bordered, np.append(np.diag(self.K), 1.0))[:-1]
        self.radius2 = self.distance2(self.X).mean()

    def distance2(self, X):
        """Return the squared distance of each row of X to the centre."""
        return (
            np.diag(self.kernel(X, X))
            - 2 * self.kernel(X, self.X) @ self.alpha
            + self.alpha @ self.K @ self.alpha
        )

    def scores(self, X):
        """Return the anomaly score of each row of X: higher is more anomalous."""
        if self.kernel.kernel in ("linear", "poly"):
            return self.distance2(X)
        delta = self.kernel(X, self.X)
        return -np.log(((delta @ self.H_inv) * delta).sum(axis=1))


def leave_one_out_scores(kernel, X, weights, C=1.0):
    """Score each row against a direct solution on all the others."""
    scores = []
    for i, x in enumerate(X):
        others = Description(kernel, np.delete(X, i, 0), np.delete(weights, i), C)
        scores.append(others.scores(x)[0])
    return np.array(scores)


class Iteration(NamedTuple):
    """One pass of the half-quadratic iteration for an arriving row."""

    u: float
    C: float
    h: float
    s: float
    alpha: np.ndarray
    z: float
    u_next: float


class StepwiseORLS:
    """ORLS-SVDD one step at a time, with a direct solve in every iteration."""

    def __init__(self, kernel, C=1.0, nu=20.0, tol=1e-6, window=None):
        self.kernel, self.C, self.nu, self.tol = kernel, C, nu, tol
        self.window = window
        self.rows, self.weights = [], []
        self.learned = 0

    def learn(self, x):
        """Weigh x against the stored rows, store it and return its iterations."""
        if len(self.rows) == self.window:
            del self.rows[0], self.weights[0]
        nu = self._automatic_nu() if self.nu == "auto" else self.nu
        ledger = [self._iterate(x, -1.0, nu)]
        while abs(ledger[-1].u_next - ledger[-1].u) >= self.tol:
            if len(ledger) == 10_000:
                raise RuntimeError("the reference iteration did not converge")
            ledger.append(self._iterate(x, ledger[-1].u_next, nu))
        self.rows.append(x)
        self.weights.append(-ledger[-1].u)
        self.learned += 1
        return ledger

    def _iterate(self, x, u, nu):
        new = Description(self.kernel, [*self.rows, x], [*self.weights, -u], self.C)
        h, delta = new.H[-1, -1], new.H[-1, :-1]
        s = h - delta @ np.linalg.solve(new.H[:-1, :-1], delta)
        z = new.distance2(x)[0] - new.radius2
        excess = max(z, 0.0) if self.nu == "auto" else z
        u_next = -max(np.exp(-nu * excess**2), WEIGHT_FLOOR)
        return Iteration(u, self.C * -u, h, s, new.alpha, z, u_next)

    def _automatic_nu(self):
        if self.learned < 20:
            return 0.0
        old = Description(self.kernel, self.rows, self.weights, self.C)
        residuals = old.alpha / np.diag(old.H_inv)
        sigma = 2 * 1.4826 * np.median(np.abs(residuals - np.median(residuals)))
        return 0.0 if sigma < 1e-9 / (len(self.rows) * self.C) else 1 / sigma**2
