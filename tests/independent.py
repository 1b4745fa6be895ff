"""The GP's answers, by routes that share no code with the package."""

import numpy as np
from scipy import stats

PUBLISHED_POSTERIOR = {"alpha": (0.96222, 0.09421), "rho": (0.56024, 0.06530), "sigma": (0.09384, 0.01828)}


def kernel(a, b, alpha, rho):
    return alpha**2 * np.exp(-((a[:, None] - b[None]) ** 2).sum(-1) / (2 * rho**2))


def gp_log_likelihood(split, alpha, rho, sigma):
    """Of the test set given the training set: jointly, and point by point."""
    x, y, new_x, new_y = split.train["x"], split.train["y"], split.test["x"], split.test["y"]
    across = kernel(new_x, x, alpha, rho)
    gain = np.linalg.solve(kernel(x, x, alpha, rho) + sigma**2 * np.eye(len(x)), across.T).T
    covariance = kernel(new_x, new_x, alpha, rho) + sigma**2 * np.eye(len(new_x)) - gain @ across.T
    return (
        stats.multivariate_normal.logpdf(new_y, gain @ y, covariance),
        stats.norm.logpdf(new_y, gain @ y, np.sqrt(covariance.diagonal())),
    )
