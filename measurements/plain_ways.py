"""Every way to sample one program, as a user would write it, with nothing of pplbench.

    python plain_ways.py stan|pymc|numpyro|numpyro-cached PROGRAM DATA.json RESULT.json

Each way makes a first fit of the usual length, which shows how many draws an ESS of 1,000 needs. Then the
ways take turns at fits of that length. A way that is over twice as slow as the best makes only one.
"""

import inspect
import json
import math
import os
import runpy
import shutil
import signal
import sys
import time
from functools import cache, partial
from pathlib import Path

import numpy as np

ESS, WARMUP, CHAINS, REPEATS = 1000, 1000, 4, 3
LEAST_LIMIT_S, LIMIT = 30, 5  # a fit is stopped after so many times the best way's time
CORES = min(len(os.sched_getaffinity(0)), CHAINS)


def stan_ways(program, data):
    import cmdstanpy
    import nutpie
    import stanli
    import walnutpie

    usual = cmdstanpy.CmdStanModel(stan_file=shutil.copy(program, "usual.stan"))
    native = cmdstanpy.CmdStanModel(
        stan_file=shutil.copy(program, "native.stan"),
        stanc_options={"O1": True},
        cpp_options={
            "CXXFLAGS_OPTIM": "-march=native",
            "STAN_FLAGS": "_native",
            "PRECOMPILED_HEADERS": "false",
        },
    )
    names = list(usual.src_info()["parameters"])
    interpreted, bridge = stanli.Model(program, data), stanli.bridgestan_model(program, data=data)
    library = nutpie._lib.StanLibrary(bridge.lib_path)
    for_nutpie = nutpie.compile_stan.CompiledStanModel(
        dims={}, _coords={}, code="", data=None, library=library, model=None
    ).with_data(**json.loads(bridge.data))

    def cmdstan(model, metric, draws, seed):
        fit = model.sample(
            data, chains=CHAINS, parallel_chains=CORES, iter_sampling=draws, metric=metric, seed=seed
        )
        found = [fit.stan_variable(name).reshape(CHAINS, draws, -1) for name in names]
        return found, fit.divergences.sum()

    def on_stanli(metric, draws, seed):
        fit = interpreted.sample(samples=draws, parallel_chains=CORES, metric=metric, seed=seed)
        return [fit.draws(name) for name in names], fit.divergences.sum()

    def with_nutpie(adaptation, draws, seed):
        trace = nutpie.sample(
            for_nutpie, draws=draws, tune=WARMUP, chains=CHAINS, cores=CORES, adaptation=adaptation, seed=seed
        )
        return [trace.posterior[name].values for name in names], trace.sample_stats["diverging"].sum()

    def walnuts(draws, seed):
        chains = walnutpie.walnuts_stan(
            bridge, min_warmup_iter=WARMUP, min_sampling_iter=draws, max_sampling_iter=draws, seed=seed
        )
        return [np.stack([chain[name] for chain in chains]) for name in names], 0

    return {
        "nutpie on stanli, low-rank": partial(with_nutpie, "low_rank"),
        "nutpie on stanli": partial(with_nutpie, "diag"),
        "stanli": partial(on_stanli, "diag_e"),
        "stanli, dense": partial(on_stanli, "dense_e"),
        "WALNUTS on stanli": walnuts,
        "CmdStan": partial(cmdstan, usual, "diag_e"),
        "CmdStan, dense": partial(cmdstan, usual, "dense_e"),
        "CmdStan, --O1, native": partial(cmdstan, native, "diag_e"),
    }


def bound(program, data, as_array):
    model = runpy.run_path(program)["model"]
    values = {name: data[name] for name in inspect.signature(model).parameters}
    return partial(
        model, **{name: as_array(each) if np.ndim(each) else each for name, each in values.items()}
    )


def pymc_ways(program, data):
    import pymc as pm

    with pm.Model() as model:
        bound(program, data, np.asarray)()

    def sample(sampler, draws, seed, **options):
        trace = pm.sample(
            draws,
            tune=WARMUP,
            chains=CHAINS,
            cores=CORES,
            nuts_sampler=sampler,
            random_seed=seed,
            model=model,
            **options,
        )
        return [trace.posterior[each.name].values for each in model.free_RVs], trace.sample_stats[
            "diverging"
        ].sum()

    def low_rank(draws, seed, **options):
        return sample("nutpie", draws, seed, nuts={"adaptation": "low_rank"}, **options)

    return {
        "nutpie, low-rank": low_rank,
        "nutpie": partial(sample, "nutpie"),
        "NumPyro's NUTS": partial(sample, "numpyro"),
        "PyMC's NUTS": partial(sample, "pymc"),
        "PyMC's NUTS, dense": partial(sample, "pymc", init="jitter+adapt_full"),
        "nutpie on JAX, low-rank": partial(low_rank, backend="jax"),
        "nutpie on JAX": partial(sample, "nutpie", backend="jax"),
    }


def numpyro_ways(program, data, cached=False):
    import jax
    import numpyro
    import nutpie.compiled_pyfunc
    from jax.flatten_util import ravel_pytree
    from numpyro.infer import MCMC, NUTS, util

    numpyro.set_host_device_count(CHAINS)
    numpyro.enable_x64()
    if cached:
        jax.config.update("jax_compilation_cache_dir", "jax-cache")
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    model = bound(program, data, jax.numpy.asarray)
    info = util.initialize_model(jax.random.key(0), model)
    names = list(info.param_info.z)

    @cache
    def sampler(method, dense, draws):
        options = {"chain_method": method, "progress_bar": not cached}
        return MCMC(
            NUTS(model, dense_mass=dense), num_warmup=WARMUP, num_samples=draws, num_chains=CHAINS, **options
        )

    def own(method, dense, draws, seed):
        (mcmc := sampler(method, dense, draws)).run(jax.random.key(seed))
        found = mcmc.get_samples(group_by_chain=True)
        return [np.asarray(found[name]) for name in names], mcmc.get_extra_fields()["diverging"].sum()

    if cached:
        return {
            "NumPyro, parallel, cached": partial(own, "parallel", False),
            "NumPyro, parallel, cached, dense": partial(own, "parallel", True),
        }
    start, unravel = ravel_pytree(info.param_info.z)
    evaluate = jax.jit(jax.value_and_grad(lambda x: -info.potential_fn(unravel(x))))
    constrain = jax.jit(jax.vmap(jax.vmap(lambda x: info.postprocess_fn(unravel(x)))))

    def density(x):
        value, gradient = evaluate(x)
        return float(value), np.asarray(gradient, float)

    compiled = nutpie.compiled_pyfunc.from_pyfunc(
        start.size, lambda: density, lambda *_: lambda x: {"x": x}, [np.dtype(float)], [start.shape], ["x"]
    )

    def with_nutpie(adaptation, draws, seed):
        trace = nutpie.sample(
            compiled, draws=draws, tune=WARMUP, chains=CHAINS, cores=CORES, adaptation=adaptation, seed=seed
        )
        found = constrain(trace.posterior["x"].values)
        return [np.asarray(found[name]) for name in names], trace.sample_stats["diverging"].sum()

    return {
        "nutpie, low-rank": partial(with_nutpie, "low_rank"),
        "nutpie": partial(with_nutpie, "diag"),
        "NumPyro, sequential": partial(own, "sequential", False),
        "NumPyro, vectorized": partial(own, "vectorized", False),
    }


def stop(*_arguments):
    raise TimeoutError("stopped")


def fitted(way, draws, seed, limit_s):
    """Its seconds and its ESS. A fit that did not converge raises."""
    from arviz_stats.base import array_stats

    signal.alarm(math.ceil(limit_s) if math.isfinite(limit_s) else 0)
    started = time.perf_counter()
    try:
        found, divergences = way(draws, seed)
    finally:
        signal.alarm(0)
    seconds = time.perf_counter() - started
    scalars = np.moveaxis(np.concatenate([np.reshape(each, (CHAINS, draws, -1)) for each in found], 2), 2, 0)
    ess = min(
        array_stats.ess(scalars).min(), array_stats.ess(scalars, method="tail", prob=(0.05, 0.95)).min()
    )
    if not (array_stats.rhat(scalars).max() <= 1.05 and ess >= 100 and divergences <= 0.01 * CHAINS * draws):
        raise ArithmeticError("did not converge")
    return seconds, float(ess)


def seconds_to_ess(draws, fits):
    """The fits have about the right length. What is left is shared out by iterations."""
    seconds, ess = np.mean(fits, axis=0)
    return float(seconds * (WARMUP + draws * ESS / ess) / (WARMUP + draws))


def measure(ways, compiles_each_length):
    results, lengths, fits = {}, {}, {name: [] for name in ways}

    def best():
        return min((each for each in results.values() if isinstance(each, float)), default=math.inf)

    for turn in range(REPEATS):
        for name, way in ways.items():
            if turn and (isinstance(results[name], str) or results[name] > 2 * best()):
                continue
            limit_s = max(LEAST_LIMIT_S, LIMIT * best())
            try:
                if not turn:
                    _, ess = fitted(way, 1000, 100, limit_s)
                    lengths[name] = max(round(1000 * ESS / ess), 100)
                    if compiles_each_length(name):
                        way(lengths[name], 100)
                fits[name].append(fitted(way, lengths[name], 101 + turn, limit_s))
                results[name] = seconds_to_ess(lengths[name], fits[name])
            except BaseException as error:  # a panic in nutpie is no Exception
                if isinstance(error, KeyboardInterrupt):
                    raise
                results[name] = f"{type(error).__name__}: {error}"[:80]
    return results


if __name__ == "__main__":
    kind, program_file, data_file, result_file = sys.argv[1:]
    signal.signal(signal.SIGALRM, stop)
    make = {"stan": stan_ways, "pymc": pymc_ways, "numpyro": numpyro_ways}
    make["numpyro-cached"] = partial(numpyro_ways, cached=True)
    made = make[kind](program_file, json.loads(Path(data_file).read_text()))
    found = measure(made, lambda name: "cached" in name or (kind == "numpyro" and "nutpie" in name))
    Path(result_file).write_text(json.dumps(found))
