from pathlib import Path

import numpy as np
from scipy import stats

from pplbench.extend import Column, LogLikelihood, Model, Parameter, Program, count, positive, register


class PoissonRegression(Model):
    """beta[k] ~ Normal(0, scale)    y[i] ~ Poisson(exp(X[i]·beta))"""

    name = "poisson_regression"
    design = {"n": count(400), "k": count(3)}
    priors = {"scale": positive(0.5)}
    columns = {"X": Column(matrix=True), "y": Column(levels=10**6)}

    def parameters(self, split):
        return {"beta": Parameter(split.train["X"].shape[1:])}

    def derived(self, split):
        return dict(zip("nk", split.train["X"].shape, strict=True))

    def simulate(self, rng, arguments):
        beta = rng.normal(0, arguments["scale"], arguments["k"])
        x = rng.uniform(-1, 1, (arguments["n"], arguments["k"]))
        return {"beta": beta}, {"X": x, "y": rng.poisson(np.exp(x @ beta))}

    def log_joint(self, parameters, split):
        prior = stats.norm.logpdf(parameters["beta"], 0, split.priors["scale"])
        return prior.sum() + self.rows(parameters, split.train).sum()

    def test_log_likelihood(self, draws, split):
        return LogLikelihood.independent(self.rows(draws, split.test))

    def rows(self, values, data):
        return stats.poisson.logpmf(data["y"], np.exp(values["beta"] @ data["X"].T))


register(
    PoissonRegression(),
    Program("poisson_regression", "numpyro", Path(__file__).with_name("poisson.py")),
    Program("poisson_regression", "stan", Path(__file__).with_name("poisson.stan")),
)
