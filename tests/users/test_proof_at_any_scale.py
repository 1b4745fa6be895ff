"""One slip is planted in a real program, on data of any scale. JAGS runs it, since it compiles nothing."""

from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, assume, example, given, settings
from hypothesis import strategies as st

import pplbench
from tests.programs import program
from tests.slow import slow_for

ROWS = np.random.RandomState(0).normal(1, 0.3, 8)
IN_JAGS = """model {{
  mu ~ dnorm(0, pow({prior_sd!r}, -2)) {truncation}
  y[1] ~ dnorm(mu - {misread!r}, pow({noise!r}, -2))
  for (i in 2:8) {{ y[i] ~ dnorm(mu, pow({noise!r}, -2)) }}
}}"""
IN_NUMPYRO = """
def model(y):
    mu = numpyro.sample("mu", dist.TruncatedNormal(0, {prior_sd!r}, high={bound!r}))
    numpyro.sample("y", dist.Normal(mu, {noise!r}), obs=y.at[0].add({misread!r}))
"""


@dataclass(frozen=True)
class Model:
    """A normal mean. All is in units of the data's scale."""

    prior_sd: float = 10.0
    noise: float = 0.3
    misread: float = 0.0  # added to the first observation
    bound: float | None = None

    def moments(self):
        mu = np.linspace(-3, 3 if self.bound is None else self.bound, 20001)
        y = np.append(ROWS[0] + self.misread, ROWS[1:])
        logs = -0.5 * ((mu / self.prior_sd) ** 2 + (((y[:, None] - mu) / self.noise) ** 2).sum(axis=0))
        mean = np.average(mu, weights=(weights := np.exp(logs - logs.max())))
        return np.array([mean, np.average((mu - mean) ** 2, weights=weights) ** 0.5])

    def write(self, ppl, stem, scale):
        numbers = {name: value and float(value * scale) for name, value in vars(self).items()}
        if ppl == "numpyro":
            return program(stem.with_suffix(".py"), IN_NUMPYRO.format(**numbers))
        truncation = "" if self.bound is None else f"T(, {numbers['bound']!r})"
        (file := stem.with_suffix(".bug")).write_text(IN_JAGS.format(**numbers, truncation=truncation))
        return file


MEAN, SD = Model().moments()
SLIPS = {
    "none": st.just(Model()),
    "a prior's scale": st.builds(Model, prior_sd=st.floats(0.05, 0.6)),
    "a bound": st.builds(Model, bound=st.floats(MEAN - SD, MEAN + SD)),
    "an observation": st.builds(Model, misread=st.floats(0.4, 2) | st.floats(-2, -0.4)),
}


@pytest.mark.parametrize("ppl", slow_for(["jags", "numpyro"], "jags", "numpyro"))
@pytest.mark.parametrize("slip", SLIPS)
def test_a_slip_that_moves_the_posterior_is_refused_and_no_slip_never_is(real, tmp_path, slip, ppl):
    real("jags"), real(ppl)

    @settings(
        max_examples=3, phases=[Phase.explicit, Phase.generate], suppress_health_check=list(HealthCheck)
    )
    @given(exponent=st.floats(-3, 6), slipped=SLIPS[slip], is_first=st.booleans())
    @example(exponent=-3, slipped=SMALLEST[slip], is_first=True)
    @example(exponent=6, slipped=SMALLEST[slip], is_first=False)
    def check(exponent, slipped, is_first):
        assume(slip == "none" or abs(slipped.moments() - [MEAN, SD]).max() >= SD / 2)
        scale = 10.0**exponent
        programs = [("jags", Model().write("jags", tmp_path / "a", scale))]
        programs.insert(not is_first, (f"{ppl}.b", slipped.write(ppl, tmp_path / "b", scale)))
        outcome = pplbench.run(pplbench.problem("pair", dict(programs), {"y": ROWS * scale}), "jags", "gibbs")
        if slip == "none":
            assert outcome.failures == ()
        else:
            assert outcome.result is None
            assert "not the same posterior: they disagree on mu" in outcome.failures[0].message

    check()


# Each moves the posterior by just over half an sd.
SMALLEST = {
    "none": Model(),
    "a prior's scale": Model(prior_sd=0.49),
    "a bound": Model(bound=MEAN + SD / 2),
    "an observation": Model(misread=0.43),
}


@pytest.mark.parametrize("slip", list(SMALLEST)[1:])
def test_the_smallest_slips_are_just_large_enough(slip):
    assert 0.5 <= abs(SMALLEST[slip].moments() - [MEAN, SD]).max() / SD < 0.6
