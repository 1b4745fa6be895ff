import numpy as np
from scipy.special import expit, log_expit


def model(data):
    """The log density and its gradient, for alpha and beta in one vector."""
    signed = (2 * data.y[:, None] - 1) * np.column_stack([np.ones(data.n), data.X])
    loc = np.array([0, *[data.beta_loc] * data.k])
    precision = np.array([data.alpha_scale, *[data.beta_scale] * data.k]) ** -2

    def evaluate(vector):
        margins, pull = signed @ vector, precision * (loc - vector)
        return log_expit(margins).sum() - 0.5 * pull @ (loc - vector), expit(-margins) @ signed + pull

    return evaluate
