"""Models load as their authors wrote them."""

import numpy as np
import pytest

import pplbench
from pplbench.ppls.python_programs import bound
from tests.programs import program

Y = np.array([-2.1, -1.8, 2.2, 1.9, 2.4, 2.0, 1.7])  # two of one group and five of another
MIXTURES = {
    "numpyro": """
import numpyro, numpyro.distributions as dist
def model(y):
    w = numpyro.sample("w", dist.Beta(2, 2))
    with numpyro.plate("n", len(y)):
        z = numpyro.sample("z", dist.Bernoulli(w), infer={"enumerate": "parallel"})
        numpyro.sample("y", dist.Normal(4 * z - 2, 0.5), obs=y)
""",
    "pyro": """
import pyro, pyro.distributions as dist
def model(y):
    w = pyro.sample("w", dist.Beta(2.0, 2.0))
    with pyro.plate("n", len(y)):
        z = pyro.sample("z", dist.Bernoulli(w))
        pyro.sample("y", dist.Normal(4 * z - 2, 0.5), obs=y)
""",
}


@pytest.mark.parametrize("ppl", MIXTURES)
def test_a_discrete_site_is_enumerated(real, tmp_path, ppl):
    real(ppl)
    (file := tmp_path / "mix.py").write_text(MIXTURES[ppl])
    outcome = pplbench.run(
        pplbench.problem("mix", {ppl: file}, {"y": Y}), ppl, chains=2, warmup=150, draws=400
    )
    assert list(outcome.result.draws) == ["w"]
    assert outcome.result.draws["w"].mean() == pytest.approx(7 / 11, abs=0.03)


def test_pymc_takes_a_model_that_its_file_makes_with_a_discrete_variable(real, tmp_path):
    real("pymc")
    (tmp_path / "y.txt").write_text("2 3")
    (file := tmp_path / "count.py").write_text(
        "import numpy as np, pymc as pm\n"
        "with pm.Model() as counts:\n"
        "    n = pm.DiscreteUniform('n', 3, 5)\n"
        "    pm.Binomial('y', n, 0.5, observed=np.loadtxt('y.txt'))\n"
        "    pm.Normal('other')\n"
    )
    problem = pplbench.problem("count", {"pymc": file})
    outcome = pplbench.run(problem, "pymc", chains=2, draws=3000)
    weights = np.array([3 / 4**3, 24 / 4**4, 100 / 4**5])
    assert outcome.passed
    assert outcome.result.draws["n"].mean() == pytest.approx(weights @ [3, 4, 5] / weights.sum(), abs=0.08)
    assert pplbench.run(problem, "pymc", "advi").verdict == "unsupported"


def test_numpyro_may_compute_on_its_data_with_numpy(real, tmp_path):
    real("numpyro")
    text = """
import numpy as np
def model(g, y):
    a = numpyro.sample("a", dist.Normal(0, 1).expand([int(np.max(g)) + 1]))
    numpyro.sample("y", dist.Normal(a[g], 1), obs=y)
"""
    data = {"g": [0, 0, 1, 1], "y": [3.0, 3.0, -3.0, -3.0]}
    problem = pplbench.problem("groups", {"numpyro": program(tmp_path / "groups.py", text)}, data)
    assert pplbench.run(problem, "numpyro").result.draws["a"].mean((0, 1)) == pytest.approx([2, -2], abs=0.1)


def test_the_whole_data_reads_like_a_dict():
    def model(data):
        return data.x, data["x"], data.get("z", 0), "x" in data, "z" in data, list(data.keys()), dict(data)

    assert bound(model, {"x": 1.5}, lambda value: value)() == (1.5, 1.5, 0, True, False, ["x"], {"x": 1.5})


def test_a_program_may_have_no_density_near_zero(real, tmp_path):
    real("numpyro")
    (file := tmp_path / "far.py").write_text(
        "import jax.numpy as jnp, numpyro, numpyro.distributions as dist\n"
        "def model():\n"
        "    x = numpyro.sample('x', dist.Normal(8, 1))\n"
        "    numpyro.factor('wall', jnp.where(x > 1.2, 0.0, -jnp.inf))\n"
    )
    problem = pplbench.problem("far", {"numpyro": file})
    assert pplbench.run(problem, "numpyro", chains=2).result.draws["x"].mean() == pytest.approx(8, abs=0.3)
    assert "not finite" in pplbench.run(problem, "numpyro", init_radius=1).failures[0].message
