"""A user's programs are timed only if they are one posterior. Each slip is planted in a real program."""

import numpy as np
import pytest

import pplbench
from pplbench.checks import equivalence
from tests.programs import CONSTRAINTS, constraints_data, program

GROUPS = """
def model(group, y):
    mean = numpyro.sample("mean", dist.Normal(0, 2).expand([4]))
    sigma = numpyro.sample("sigma", dist.Uniform(0, 5))
    numpyro.sample("y", dist.Normal(mean[group], sigma), obs=y)
"""
NOT_CENTRED = GROUPS.replace(
    'numpyro.sample("mean", dist.Normal(0, 2).expand([4]))',
    'numpyro.deterministic("mean", 2 * numpyro.sample("z", dist.Normal().expand([4])))',
)
DATA = {"group": np.arange(40) % 3, "y": np.random.RandomState(0).normal(size=40)}


@pytest.fixture
def pair(real, tmp_path):
    """A problem of two NumPyro programs."""
    real("numpyro")

    def made(one, other, data=DATA, **terms):
        programs = {
            "numpyro": program(tmp_path / "one.py", one),
            "numpyro.b": program(tmp_path / "b.py", other),
        }
        return pplbench.problem("pair", programs, data, **terms)

    return made


def refusal(problem, label="numpyro"):
    outcome = pplbench.run(problem, label)
    assert outcome.result is None
    return outcome.failures[0].message


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("Normal(0, 2)", "Normal(0, 2.5)", "cut (a move in cut"),
        ("LKJ(3, 4.0)", "LKJ(3, 3.0)", "R (a move in R"),
        pytest.param("LKJCholesky(3, 2.0)", "LKJCholesky(3, 1.0)", "L (a move in L", marks=pytest.mark.slow),
        ('"a", dist.Uniform(0, 1)', '"a", dist.Uniform(-1, 1)', "a (numpyro allows values that stan rules"),
        ('"a", dist.Uniform(0, 1)', '"a", dist.Uniform(0, 0.95)', "a (stan allows values that numpyro rules"),
        pytest.param("ordered_vector", "real_vector", "cut (numpyro allows", marks=pytest.mark.slow),
    ],
)
def test_a_changed_prior_or_bound_is_named(real, tmp_path, old, new, named):
    real("stan"), real("numpyro")
    text = CONSTRAINTS["numpyro"].read_text()
    assert old in text
    (edited := tmp_path / "edited.py").write_text(text.replace(old, new))
    programs = {"stan": CONSTRAINTS["stan"], "numpyro": edited}
    message = refusal(pplbench.problem("slip", programs, constraints_data(0), one_based=["group"]), "stan")
    assert f"not the same posterior: they disagree on {named}" in message
    assert "one-based" not in message


def test_a_prior_that_a_huge_likelihood_hides_is_caught_at_the_draws(pair):
    far = GROUPS.replace("dist.Normal(mean[group], sigma)", "dist.Normal(mean[group], sigma * 1e-5)")
    problem = pair(far, far.replace("Normal(0, 2)", "Normal(0.5, 2)"), DATA | {"y": DATA["y"] * 1e-5})
    assert "they disagree on mean (" in refusal(problem)


HEIGHTS = """
def model(y):
    mu = numpyro.sample("mu", dist.Normal(150, 50))
    numpyro.sample("y", dist.Normal(mu, 8), obs=y)
"""


def test_a_bound_at_the_scale_of_the_data_fails_even_the_program_that_stays_within_it(pair):
    cut = HEIGHTS.replace("Normal(150, 50)", "TruncatedNormal(150, 50, high=170.4)")
    problem = pair(cut, HEIGHTS, {"y": 170 + 8 * DATA["y"]})
    assert "they disagree on mu (numpyro.b allows values that numpyro rules out)" in refusal(problem)


def test_what_the_pilot_chains_miss_is_caught_at_a_cells_rounded_draws(real, tmp_path, monkeypatch):
    real("jags")
    monkeypatch.setattr("pplbench.measure.pilot_chain.draws", lambda *_: None)
    text = "model { mu ~ dnorm(0, %s)\n for (i in 1:3) { y[i] ~ dnorm(mu, 1.0E-10) } }"
    programs = {"jags": tmp_path / "a.bug", "jags.b": tmp_path / "b.bug"}
    for file, precision in zip(programs.values(), ("1.0E-12", "1.0E-10"), strict=True):
        file.write_text(text % precision)
    outcome = pplbench.run(pplbench.problem("pair", programs, {"y": [3e5, 4e5, 2e5]}), "jags", "gibbs")
    [failure] = outcome.failures
    assert (failure.check, "they disagree on mu" in failure.message) == ("same_density", True)


@pytest.mark.slow
def test_an_overflow_far_from_the_posterior_is_no_disagreement(pair):
    logits = """
import jax

def model(age, y):
    logit = numpyro.sample("a", dist.Normal(0, 5)) + numpyro.sample("b", dist.Normal(0, 1)) * age
    numpyro.sample("y", dist.Bernoulli(logits=logit), obs=y)
"""
    data = {"age": np.linspace(20, 90, 40), "y": (DATA["y"] > 0).astype(int)}
    problem = pair(logits, logits.replace("logits=logit", "probs=jax.nn.sigmoid(logit)"), data)
    assert pplbench.run(problem, "numpyro.b", draws=2000, precision="float32").failures == ()


HALVED = """
import jax

@jax.custom_jvp
def same(x):
    return x

same.defjvp(lambda values, tangents: (values[0], jax.numpy.where(values[0] > %s, 0.5, 1) * tangents[0]))
"""


@pytest.mark.parametrize(
    ("beyond", "workload", "check"),
    [(-1e9, "gradient", "error"), pytest.param(100, "chain", "gradient", marks=pytest.mark.slow)],
)
def test_a_wrong_gradient_is_named_wherever_it_is_wrong(real, tmp_path, beyond, workload, check):
    real("numpyro")
    text = HALVED % beyond + HEIGHTS.replace(
        "Normal(mu, 8)", 'Normal(same(mu), numpyro.sample("sd", dist.HalfNormal(9)))'
    )
    problem = pplbench.problem(
        "halved", {"numpyro": program(tmp_path / "m.py", text)}, {"y": 170 + 8 * DATA["y"]}
    )
    [failure] = pplbench.run(problem, "numpyro", workload=workload, draws=2000).failures
    assert (failure.check, "the gradient is wrong in mu (" in failure.message) == (check, True)


GP = """
import jax.numpy as jnp

def model(x, y):
    rho = numpyro.sample("rho", dist.LogNormal(1, 0.1))
    z = numpyro.sample("z", dist.Normal().expand([len(x)]))
    kernel = jnp.exp(-0.5 * (x[:, None] - x) ** 2 / rho**2)
    f = jnp.linalg.cholesky(kernel + 1e-10 * jnp.eye(len(x))) @ z
    numpyro.sample("y", dist.Normal(f, 1), obs=y)
"""


def test_the_noise_of_a_nearly_singular_matrix_is_no_mismatch_and_hides_no_slip(pair):
    data = {"x": np.linspace(0, 5, 12), "y": DATA["y"][:12]}
    rounded_otherwise = GP.replace("(x[:, None] - x) ** 2 / rho**2", "(x[:, None] / rho - x / rho) ** 2")
    assert pplbench.run(pair(GP, rounded_otherwise, data), "numpyro.b").failures == ()
    slipped = rounded_otherwise.replace("LogNormal(1, 0.1)", "LogNormal(1, 0.1001)")
    assert "they disagree on rho (" in refusal(pair(GP, slipped, data))


def test_a_slight_difference_is_refused_with_a_way_on(pair):
    message = refusal(pair(GROUPS, GROUPS.replace("Normal(0, 2)", "Normal(0, 2.0001)")))
    assert "they disagree on mean" in message
    assert "--ppl-shared mean,sigma" in message


@pytest.mark.parametrize(
    ("change", "gap", "is_slight"),
    [(0.1974, 0.000215, True), (0, 1e-5, True), (50, 0.01, True), (0.1974, 0.01, False), (50, 0.1, False)],
)
def test_a_difference_stays_slight_between_draws_of_nearly_equal_density(change, gap, is_slight):
    probes = [equivalence.Probe(None, {}) for _ in range(2)]
    assert equivalence.mismatch(probes, [0, change], [0, change + gap], "float64").is_slight == is_slight


def test_an_index_base_is_suggested_if_it_mends_the_mismatch(pair):
    counts = {"group": DATA["group"] + 1, "y": np.arange(40) % 5 + 1}  # y could be an index too, but is not
    shifting = GROUPS.replace("mean[group]", "mean[group - 1]")
    stan_like = shifting.replace("model(group, y)", "model(y, **data)").replace("[group", '[data["copy"]')
    message = refusal(pair(stan_like, GROUPS, counts | {"copy": counts["group"]}))
    assert "they disagree on mean" in message
    assert "pass --ppl-one-based group (" in message


def test_a_program_that_indexes_past_the_end_is_not_timed(pair):
    message = refusal(pair(GROUPS, GROUPS, DATA | {"group": np.arange(40) % 4 + 1}))
    assert "indexes past the end of an array" in message
    assert "pass --ppl-one-based group (" in message


def test_an_observation_that_the_data_lacks_is_not_sampled(pair):
    optional = GROUPS.replace("group, y", "group, y=None").replace('"y"', '"obs"')
    message = refusal(pair(optional, optional, {"group": DATA["group"], "Y": DATA["y"]}))
    assert "the data has no y, so the program would sample it" in message
    ignoring = GROUPS.replace("group, y", "group").replace(", obs=y", "")
    assert "samples y, which is in the data" in refusal(pair(ignoring, ignoring))


def test_an_approximation_runs_too(pair):
    outcome = pplbench.run(pair(GROUPS, GROUPS), "numpyro.b", "advi_fullrank")
    assert outcome.failures == ()
    assert outcome.result.draws["sigma"].mean() == pytest.approx(DATA["y"].std(), abs=0.2)


def test_a_discrete_parameter_is_refused(pair):
    assert "sigma is a discrete parameter" in refusal(
        pair(GROUPS, GROUPS.replace("Uniform(0, 5)", "Poisson(5)"))
    )


def test_a_dependent_bound_that_numpyro_would_miss_is_refused(pair):
    missed = GROUPS + '    numpyro.sample("part", dist.Uniform(0, sigma).expand([2]).to_event(1))'
    assert "the bounds of part depend on another parameter" in refusal(pair(missed, missed))


def test_other_parameters_are_compared_only_on_request(pair):
    message = refusal(pair(GROUPS, NOT_CENTRED))
    assert "only numpyro has mean[4]; only numpyro.b has z[4]" in message
    assert "--ppl-shared mean,sigma" in message
    assert "the numpyro program has no z, only mean, sigma" in refusal(
        pair(GROUPS, NOT_CENTRED, shared=["z"])
    )

    outcome = pplbench.run(pair(GROUPS, NOT_CENTRED, shared=["mean", "sigma"], test_data=DATA), "numpyro.b")
    assert outcome.failures == ()
    origin, draws = outcome.result.split.origin, outcome.result.draws
    assert (origin["shared"], origin["proven_against"], origin["pll_from"]) == (
        ["mean", "sigma"],
        [],
        "numpyro",
    )
    assert list(draws) == ["mean", "sigma"]
    assert draws["mean"][..., 3].std() == pytest.approx(2, abs=0.2)  # no row is in this group


@pytest.mark.parametrize(
    ("text", "test_data", "message"),
    [
        (GROUPS, DATA | {"group": DATA["group"] + 2}, "on the test data, the numpyro program indexes past"),
        (GROUPS.replace("[4]", "[len(y)]"), {"group": [0], "y": [1.0]}, "gives numpyro's mean another shape"),
        (
            GROUPS.replace('numpyro.sample("y"', "# "),
            DATA,
            "no program gives the likelihood of the test data",
        ),
        (GROUPS.replace("obs=y", "obs=y - y.mean()"), DATA, "depends on the other test rows"),
    ],
    ids=["overrun", "shape", "no likelihood", "centred"],
)
def test_a_pll_that_would_be_wrong_is_refused(real, tmp_path, text, test_data, message):
    real("numpyro")
    programs = {"numpyro": program(tmp_path / "one.py", text)}
    assert message in refusal(pplbench.problem("tested", programs, DATA, test_data=test_data))
