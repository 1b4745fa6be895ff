"""The ways to sample a NumPyro model, and a user's lines for each."""

from collections.abc import Mapping
from pathlib import Path

from pplbench.core.settings import Settings
from pplbench.ppls import nutpie_options
from pplbench.ppls.spec import Way, keywords

SEQUENTIAL, DENSE = {"chain_method": "sequential"}, {"metric": "dense"}
CACHED = {"compilation": "cached", "progress_bar": "false"}  # only without the bar is the whole loop compiled
WAYS = (
    Way("NumPyro, sequential", SEQUENTIAL),
    Way("NumPyro, parallel, cached", CACHED),
    Way("NumPyro, parallel, cached, dense", CACHED | DENSE),
    Way("NumPyro, vectorized", {"chain_method": "vectorized"}),
    Way("nutpie, low-rank", {"metric": "low_rank"}, "nutpie"),
    Way("nutpie", {}, "nutpie"),
)
FOR_NUTPIE = """\
import jax.flatten_util, numpy, nutpie.compiled_pyfunc

info = numpyro.infer.util.initialize_model(jax.random.key(0), model, model_kwargs=data)
start, unravel = jax.flatten_util.ravel_pytree(info.param_info.z)
evaluate = jax.jit(jax.value_and_grad(lambda x: -info.potential_fn(unravel(x))))
constrain = jax.jit(jax.vmap(jax.vmap(lambda x: info.postprocess_fn(unravel(x)))))

def density(x):
    value, gradient = evaluate(x)
    return float(value), numpy.asarray(gradient, float)

compiled = nutpie.compiled_pyfunc.from_pyfunc(
    start.size, lambda: density, lambda *_: lambda x: {{'x': x}}, [numpy.dtype(float)], [start.shape], ['x'])

# A further fit repeats only these lines:
{sample}
samples = constrain(trace.posterior['x'].values)"""
CACHE = (
    "jax.config.update('jax_compilation_cache_dir', 'jax-cache')",
    "jax.config.update('jax_persistent_cache_min_compile_time_secs', 0)",
)


def code(algorithm: str, settings: Settings, _program: Path, versions: Mapping[str, str]) -> str:
    needs_devices = settings.chain_method == "parallel" and algorithm == "nuts"
    first = [f"numpyro.set_host_device_count({settings.chains})"] * needs_devices
    first += ["numpyro.enable_x64()"] * (settings.precision == "float64")
    first += CACHE * (settings.compilation == "cached")
    fit = (
        _own_nuts(settings)
        if algorithm == "nuts"
        else FOR_NUTPIE.format(sample=nutpie_options.code(settings, versions))
    )
    return "\n".join(["# Before JAX computes anything:", *first, "", fit]) if first else fit


def _own_nuts(settings: Settings) -> str:
    nuts = keywords(
        {
            "dense_mass": settings.metric == "dense",
            "target_accept_prob": settings.target_accept,
            "max_tree_depth": settings.max_depth,
        },
        {
            "dense_mass": False,
            "target_accept_prob": Settings.target_accept,
            "max_tree_depth": Settings.max_depth,
        },
    )
    lengths = {"num_warmup": settings.warmup, "num_samples": settings.draws, "num_chains": settings.chains}
    has_bar = settings.own.get("progress_bar") != "false"
    options = keywords(
        {"chain_method": settings.chain_method, "progress_bar": has_bar}, {"progress_bar": True}
    )
    return "\n".join(
        [
            f"kernel = numpyro.infer.NUTS(model{nuts and ', '}{nuts})",
            f"mcmc = numpyro.infer.MCMC(kernel, {keywords(lengths, {})},\n{'':26}{options})",
            "mcmc.run(jax.random.key(0), **data)  # a further fit repeats only this line",
        ]
    )
