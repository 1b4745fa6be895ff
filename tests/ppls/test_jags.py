"""The real JAGS: its chains, the proof of its programs, and users' own programs."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import special, stats

import pplbench
from pplbench import cli
from pplbench.catalogue import Catalogue
from pplbench.core.draws import pool
from pplbench.core.errors import InputError, ProgramError
from pplbench.core.settings import Settings
from pplbench.environments import baselines, plans
from pplbench.measure import verify
from pplbench.ppls import jags
from pplbench.ppls.contract import Job
from pplbench.ppls.jags import density, replay
from pplbench.ppls.jags.executable import Jags
from pplbench.ppls.jags.inspector import JagsInspector
from pplbench.problems import models
from pplbench.runner.execution import Execution
from pplbench.runner.process import require_import
from tests.programs import HERE, constraints_data, program

KINDS = HERE / "kinds.bug"
LOGISTIC = """model {
  slope ~ dnorm(0, 1)
  for (i in 1:length(y)) { y[i] ~ dbern(ilogit(slope * age[i])) }
}"""
LOGISTIC_IN_NUMPYRO = """
def model(age, y):
    slope = numpyro.sample("slope", dist.Normal(0, 1))
    numpyro.sample("y", dist.Bernoulli(logits=slope * age), obs=y)
"""


@pytest.fixture(scope="module")
def interpreter(real):
    return real("jags")


@pytest.fixture
def bug(tmp_path):
    def written(text):
        (file := tmp_path / "mine.bug").write_text(text)
        return file

    return written


@pytest.fixture
def job(interpreter, tmp_path, monkeypatch):
    """JAGS is a separate program, so its adapter needs no child."""
    monkeypatch.setenv("JAGS", str(interpreter.jags))
    (scratch := tmp_path / "with a space").mkdir()
    return lambda file, data, example=None, **settings: Job(
        file, data, example or {}, Settings("gibbs", **settings), scratch, scratch
    )


def sampler_of(job):
    from pplbench.ppls.jags import adapter  # which needs JAGS

    return adapter.prepare(job)


def test_it_is_found_by_its_variable_and_not_on_the_path(interpreter, monkeypatch):
    monkeypatch.delenv("JAGS", raising=False)
    monkeypatch.setenv("PATH", str(interpreter.jags.parent))
    monkeypatch.setattr("sys.prefix", str(HERE))
    assert not jags.SPEC.is_here()
    monkeypatch.setenv("JAGS", str(interpreter.jags))
    assert jags.describe_jags()["jags"]["version"] == interpreter.versions["jags"]
    monkeypatch.setenv("JAGS", str(KINDS))
    with pytest.raises(FileNotFoundError, match="set JAGS to the path of its program"):
        jags.describe_jags()


@pytest.mark.slow
def test_every_program_is_its_model(interpreter, capsys):
    assert cli.main(["verify", "--ppl", "jags"]) == 0
    assert f"{len(models.STOCK)} verified, 0 failed" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("model", "old", "new", "named"),
    [
        ("eight_schools", "tau_scale", "(tau_scale * 1.00001)", "tau"),
        ("crowd_sourced_annotation", "rep(1 /", "rep(1.001 /", "prev"),
        ("crowd_sourced_annotation", "dcat(prev)", "dcat(prev + 0.01)", "prev, confusion_matrix"),
    ],
)
def test_a_slightly_wrong_prior_is_named(interpreter, tmp_path, model, old, new, named):
    for file in jags.SPEC.programs.parent.glob(f"{model}*"):
        (tmp_path / file.name).write_text(file.read_text().replace(old, new))
    planted = replace(jags.SPEC, programs=tmp_path / "{model}.bug")
    [wrong] = planted.programs_for(model)
    message = verify.mismatch(Catalogue({"jags": planted}), wrong, Execution(interpreter, tmp_path, 300))
    assert f"they disagree on {named} (" in message


@pytest.mark.parametrize(("y", "sd"), [(1e5, 1.0), (0.3, 1e-9), (2.0, 1.0)])
def test_a_log_density_has_far_more_digits_than_jags_writes(job, bug, y, sd):
    file = bug("model { x ~ dnorm(0, 1)\n y ~ dnorm(x, 1 / sd^2) }")
    found = density.log_density(Jags(job(file, {"y": y, "sd": sd})), {"x": np.array(0.3)})
    assert found == pytest.approx(stats.norm.logpdf(0.3) + stats.norm.logpdf(y, 0.3, sd), rel=1e-13)


def test_a_chain_keeps_to_its_start_and_its_seed(job, bug):
    two_modes = bug("model { x ~ dnorm(1, 0.01)\n y ~ dnorm(x^2, 100) }")
    sample = sampler_of(job(two_modes, {"y": 400}, {"x": np.array(1.0)}, warmup=200, draws=50))
    first, again, other, opposite = (
        sample(seed, {"x": np.array(start)})
        for seed, start in [(1, -20.0), (1, -20.0), (2, -20.0), (1, 20.0)]
    )
    assert (first.draws["x"] < 0).all()
    assert (opposite.draws["x"] > 0).all()
    assert np.array_equal(first.draws["x"], again.draws["x"])
    assert not np.array_equal(first.draws["x"], other.draws["x"])
    assert (first.gradients, first.draws["x"].shape) == (0, (50,))


def test_a_logistic_regression_leaves_a_start_with_large_logits(interpreter):
    split = pplbench.get_model("logistic_regression").instantiate(seed=1, n=100).split()
    outcome = pplbench.run(split, "jags", "gibbs", chains=2, warmup=100, draws=100)
    assert np.isfinite(outcome.result.draws["beta"]).all()
    assert np.ptp(outcome.result.draws["beta"], axis=1).all()


@pytest.mark.smoke
def test_eight_schools_passes(interpreter):
    split = pplbench.get_model("eight_schools").instantiate(seed=1).split()
    outcome = pplbench.run(split, "jags", "gibbs")
    assert outcome.failures == ()
    assert outcome.result.reference is not None
    assert outcome.result.fit.versions["jags"] == interpreter.versions["jags"]


def test_an_incomplete_adaptation_fails_the_cell(interpreter):
    split = pplbench.get_model("eight_schools").instantiate(seed=1).split()
    [failure] = pplbench.run(split, "jags", "gibbs", warmup=10).failures
    assert "Adaptation incomplete" in failure.message


def test_an_own_program_says_its_supports_its_density_and_its_likelihood(job):
    data = constraints_data(0)
    inspector = JagsInspector(job(KINDS, data))
    point = inspector.draw(0, 2.0)
    a, b, scale, shares, effect = point.values()
    assert (effect[0], shares.sum()) == (a, pytest.approx(1, abs=1e-15))
    rows = stats.norm.logpdf(data["y"], (effect + shares)[data["group"] - 1] + a + b, scale)
    priors = [
        stats.beta.logpdf(a, 2, 1),
        stats.uniform.logpdf(b, 0, 1 - a),
        stats.halfcauchy.logpdf(scale, 0, 2),
        stats.dirichlet.logpdf(shares, [2, 3, 4]),
        *stats.norm.logpdf(effect[1:]),
    ]
    assert inspector.log_density(point) == pytest.approx(sum(priors) + rows.sum(), rel=1e-12)
    assert inspector.log_likelihoods([point, point])[1] == pytest.approx(rows, rel=1e-5)
    assert inspector.derived([point], None) == [{"total": pytest.approx(a + b, rel=1e-5)}]
    assert inspector.allows(point)
    assert not inspector.allows(point | {"b": 1.01 - a})
    assert not inspector.allows(point | {"scale": -scale})


def test_a_missing_value_is_sampled(job, bug):
    file = bug("model { mu ~ dnorm(0, 1)\n for (i in 1:3) { y[i] ~ dnorm(mu, 1) } }")
    made = job(file, {"y": np.array([1.5, math.nan, 2.5])})
    point = JagsInspector(made).draw(0, 1.0)
    draws = sampler_of(replace(made, example=point))(0, point).draws["y"]
    assert (draws[:, [0, 2]] == [1.5, 2.5]).all()
    assert (draws[:, 1].mean(), draws[:, 1].var()) == pytest.approx((4 / 3, 4 / 3), abs=0.2)


@pytest.mark.parametrize(
    ("second_line", "message"),
    [
        ("y ~ dnorm(x, 1))", r"mine.bug, line 3: Error parsing model file"),
        ("y ~ dnorm(x, s)", r"(?s)mine.bug, line 3: .*Unknown variable s"),
        ("y ~ dnorm(x, -1)", r"mine.bug, line 3: Error in node y\nInvalid parent values"),
        ("k ~ dpois(1); y ~ dnorm(x + k, 1)", "k is a discrete parameter"),
    ],
)
def test_an_error_names_its_cause_and_its_line(job, bug, second_line, message):
    file = bug(f"# A comment.\nmodel {{ x ~ dnorm(0, 1)\n{second_line}\n}}")
    with pytest.raises(ProgramError, match=message):
        JagsInspector(job(file, {"y": np.ones(1)}))


def test_an_own_program_runs_with_no_further_option(interpreter, project, bug):
    file = bug("model { mu ~ dnorm(0, 1)\n for (i in 1:N) { y[i] ~ dnorm(mu, 1) } }")
    (data := file.with_suffix(".csv")).write_text("y\n1\n2\n3\n")
    run = project.run("benchmarks", f"--ppl-program=jags={file}", f"--ppl-data={data}", faults="")
    assert (run.code, list(run.cells)) == (0, ["mine/jags/gibbs", "mine/jags/gibbs@call"])
    for cell in run.cells.values():
        assert cell["posterior"]["mu"]["mean"] == pytest.approx(1.5, abs=0.05)


@pytest.mark.slow
@pytest.mark.downloads
def test_a_release_from_conda_forge_is_a_baseline(interpreter, tmp_path):
    plan = plans.plan_spec(interpreter, "jags==4.3.2", tmp_path)
    baseline = baselines.obtain(interpreter, plan, print, require_import)
    assert baseline.jags.is_relative_to(baseline.overlay.folder)
    assert baseline.versions["jags"] == "4.3.2"
    with pytest.raises(InputError, match="name the versions"):
        plans.plan_spec(interpreter, "date:2024-01-01", tmp_path)


@pytest.mark.slow
def test_a_logistic_regression_with_large_logits_is_proven_and_scored(real, interpreter, bug, tmp_path):
    """Within 1 of zero most slopes give logits past 37, where JAGS has no density."""
    real("numpyro")
    age, y = np.linspace(20, 200, 30), np.arange(30) % 3 > 0
    in_numpyro = program(tmp_path / "mine.py", LOGISTIC_IN_NUMPYRO)

    def outcome(text, **more):
        programs = {"numpyro": in_numpyro, "jags": bug(text)}
        problem = pplbench.problem("mine", programs, {"age": age, "y": y}, **more)
        return pplbench.run(problem, "jags", "gibbs")

    right = outcome(LOGISTIC, test_data={"y": ~y})
    assert (right.failures, right.result.split.origin["proven_against"]) == ((), ["numpyro"])
    chances = special.expit(np.outer(pool(right.result.draws)["slope"], age * np.where(y, -1, 1)))
    assert right.result.metrics["pll_per_point"] == pytest.approx(np.log(chances.mean(axis=0)).mean())
    [failure] = outcome(LOGISTIC.replace("dnorm(0, 1)", "dnorm(0, 2)")).failures
    assert "not the same posterior: they disagree on slope" in failure.message


@pytest.mark.parametrize(
    ("observed", "density"),
    [
        ("for (i in 2:3) { y[i] ~ dnorm(mu[1], 1) }", lambda y, mu: stats.norm.logpdf(y[1:], mu[0])),
        ("y[1:3] ~ dmnorm(mu, unit)", lambda y, mu: [stats.norm.logpdf(y, mu).sum()]),
        (
            "for (i in 1:3) { y[i] ~ dnorm(mu[i], 1) T(0, ) }",
            lambda y, mu: stats.truncnorm.logpdf(y, -mu, np.inf, mu),
        ),
    ],
)
def test_each_of_many_draws_gets_its_own_likelihood(job, bug, monkeypatch, observed, density):
    monkeypatch.setattr(replay, "MOST_ROWS", 7)
    data = {"y": np.array([0.3, 1.0, 2.0]), "zero": np.zeros(3), "unit": np.eye(3)}
    inspector = JagsInspector(
        job(bug(f"model {{ mu ~ dmnorm(zero, unit) \n {observed} \n twice <- 2 * mu }}"), data)
    )
    draws = np.random.default_rng(0).normal(size=(15, 3))
    points, expected = [{"mu": mu} for mu in draws], np.array([density(data["y"], mu) for mu in draws])
    assert np.array(inspector.log_likelihoods(points)) == pytest.approx(expected, rel=1e-5)
    assert np.array([each["twice"] for each in inspector.derived(points, None)]) == pytest.approx(
        2 * draws, rel=1e-5
    )


def test_a_thousand_draws_take_one_compilation(job, bug, monkeypatch):
    inspector = JagsInspector(
        job(bug("model { mu ~ dnorm(0, 1) \n y ~ dnorm(mu, 1) }"), {"y": np.array(0.0)})
    )
    commands, run = [], Jags.run
    monkeypatch.setattr(Jags, "run", lambda jags, *given: commands.extend(given) or run(jags, *given))
    draws = np.linspace(-3, 3, 1000)
    found = inspector.log_likelihoods([{"mu": np.array(mu)} for mu in draws])
    assert np.ravel(found) == pytest.approx(stats.norm.logpdf(draws), rel=1e-5)
    assert sum(each.startswith("compile") for each in commands) == 1
