import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import logsumexp

from pplbench.metrics import reference
from tests.independent import PUBLISHED_POSTERIOR, gp_log_likelihood, kernel

scales = st.floats(0.05, 5)


def test_the_published_data(published):
    assert published.train["x"].shape == published.test["x"].shape == (30, 1)
    assert published.train["x"][:2, 0].tolist() == [-0.498, 1.322]
    assert published.train["y"][:2].tolist() == [0.459, 0.624]


def test_quadrature_gives_the_known_posterior(exact):
    for name, found in reference.from_exact(exact).posterior.items():
        assert (found["mean"], found["sd"]) == pytest.approx(PUBLISHED_POSTERIOR[name], abs=6e-6)


@given(st.integers(0, 1000), st.integers(2, 30), st.integers(1, 3), scales, scales, scales)
def test_densities_agree_with_scipy(gp, seed, n, d, alpha, rho, sigma):
    split = gp.instantiate(seed, n=n, d=d, rho_loc=0.3, sigma_scale=0.7).split()
    point = {"alpha": alpha, "rho": rho, "sigma": sigma}
    found = gp.test_log_likelihood({name: np.array([value]) for name, value in point.items()}, split)
    joint, pointwise = gp_log_likelihood(split, **point)
    assert found.joint[0] == pytest.approx(joint, rel=1e-9)
    assert found.pointwise[0] == pytest.approx(pointwise, rel=1e-9)

    x, y = split.train["x"], split.train["y"]
    prior = stats.lognorm.logpdf([alpha, rho, sigma], [0.1, 1, 0.7], scale=np.exp([0, 0.3, 0])).sum()
    data = stats.multivariate_normal.logpdf(y, cov=kernel(x, x, alpha, rho) + sigma**2 * np.eye(len(y)))
    assert gp.log_joint(point, split) == pytest.approx(prior + data, rel=1e-9)


def test_the_grids_test_likelihood_is_the_scorers(gp):
    split = gp.instantiate(seed=2, n=25, d=2).split(0.6)
    exact = gp.exact_posterior(split)
    direct = gp.test_log_likelihood({name: values[::97] for name, values in exact.points.items()}, split)
    np.testing.assert_allclose(exact.test.joint[::97], direct.joint, rtol=1e-7)
    np.testing.assert_allclose(exact.test.pointwise[::97], direct.pointwise, rtol=1e-7, atol=1e-9)


def test_quadrature_agrees_with_importance_sampling_from_the_prior(gp):
    split = gp.instantiate(seed=4, n=8).split()
    rng = np.random.default_rng(0)
    draws = {name: rng.lognormal(0, sd, 20_000) for name, sd in (("alpha", 0.1), ("rho", 1), ("sigma", 1))}
    x = split.train["x"]
    covariances = [kernel(x, x, a, r) + s**2 * np.eye(4) for a, r, s in zip(*draws.values(), strict=True)]
    y = split.train["y"]
    logs = -0.5 * (np.linalg.solve(covariances, y) @ y + np.linalg.slogdet(covariances)[1])
    weights = np.exp(logs - logsumexp(logs))
    found = reference.from_exact(gp.exact_posterior(split))
    for name, moments in found.posterior.items():
        assert weights @ draws[name] == pytest.approx(moments["mean"], abs=0.04 * moments["sd"])
    pll = logsumexp(gp.test_log_likelihood(draws, split).joint, b=weights)
    assert found.predictive["pll"].value == pytest.approx(pll, abs=0.03)


def test_quadrature_follows_data_far_outside_the_prior(gp, published):
    loud = gp.split_from({"x": published.train["x"], "y": 1e5 * published.train["y"]})
    sigma = reference.from_exact(gp.exact_posterior(loud)).posterior["sigma"]["mean"]
    assert sigma == pytest.approx(np.sqrt(np.mean(loud.train["y"] ** 2)), rel=0.2)


def test_simulated_data_follow_the_model(gp):
    instance = gp.instantiate(seed=0, n=600, d=2, sigma_loc=-2)
    x, truth = instance.data["x"], instance.truth
    covariance = kernel(x, x, truth["alpha"], truth["rho"]) + truth["sigma"] ** 2 * np.eye(600)
    white = np.linalg.solve(np.linalg.cholesky(covariance), instance.data["y"])
    assert stats.kstest(white, "norm").pvalue > 0.01
    assert stats.kstest(x.ravel(), "uniform", (-3, 6)).pvalue > 0.01


def test_the_band_at_one_draw_is_the_gaussian_conditional(gp, published):
    band = gp.band({"alpha": np.array([1.0]), "rho": np.array([0.5]), "sigma": np.array([0.1])}, published)
    x, grid = published.train["x"], band["x"][:, None]
    across = kernel(grid, x, 1, 0.5)
    gain = np.linalg.solve(kernel(x, x, 1, 0.5) + 0.01 * np.eye(30), across.T).T
    np.testing.assert_allclose(band["mean"], gain @ published.train["y"], atol=1e-9)
    np.testing.assert_allclose(
        band["upper"] - band["lower"], 3.92 * np.sqrt(1 - (gain * across).sum(1)), rtol=0.05
    )
