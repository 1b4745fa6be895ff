"""PyMC's own steps and loops. `pm.sample` and `pm.fit` would compile functions again in every chain."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import numpy as np

from pplbench.ppls.pymc.compiled import UNCOMPILED, CompiledProgram, Point  # first: it sets PyTensor's flags

# isort: split
import pymc as pm
from pymc.backends.ndarray import NDArray
from pymc.step_methods.hmc.quadpotential import (
    QuadPotentialDiag,
    QuadPotentialDiagAdapt,
    QuadPotentialFullAdapt,
)

from pplbench.core.split import Arrays
from pplbench.ppls.contract import (
    ADVI_INITIAL_SCALE,
    AT_THE_START,
    DIVERGENT_ENERGY,
    Job,
    LogDensity,
    Output,
    Sampler,
    VectorDensity,
)

PRIOR_WEIGHT = 10  # of the unit metric from which NUTS adapts, as in `pm.sample`
STEPS = {"nuts": "tree_size", "hmc": "n_steps"}


def prepare(job: Job) -> Sampler:
    return (_advi if job.settings.variational else _mcmc)(job, CompiledProgram(job))


def unconstrained(job: Job) -> VectorDensity:
    program = CompiledProgram(job)
    return VectorDensity(program.density(job.example), program.vector, program.constrainer(job.example))


def log_density(job: Job) -> LogDensity:
    program = CompiledProgram(job)
    model = program.model  # old releases' `compile_logp` takes no mode
    density = model.compile_fn(model.logp(jacobian=False), inputs=model.value_vars, mode=UNCOMPILED)
    return lambda values: float(density(program.point(values)))


def _mcmc(job: Job, program: CompiledProgram) -> Sampler:
    settings, example = job.settings, program.point(job.example)
    model = program.model
    new_step = _hamiltonian(job, model, example) if model.continuous_value_vars else None
    if new_step is None or model.discrete_value_vars:
        new_step = _with_discrete_steps(new_step, model, example)
    empty = program.trace(example)
    shared = {name: getattr(empty, name) for name in ("model", "vars", "fn", "var_shapes", "var_dtypes")}

    def run(seed: int, point: Point, warmup: int, length: int) -> Any:
        step, rng = new_step(point), np.random.default_rng(seed)
        trace = NDArray(**shared)
        trace.setup(length, 0, step.stats_dtypes)
        for _ in pm.sampling.mcmc._iter_sample(
            draws=length, tune=warmup, step=step, start=point, trace=trace, rng=rng
        ):
            pass
        return trace

    def sample(seed: int, start: Arrays) -> Output:
        length = settings.warmup + settings.draws
        trace = run(seed, program.point(start), settings.warmup, length)
        if not model.continuous_value_vars:
            return Output.of_mcmc(job, trace.samples, np.zeros(length), None)
        steps, diverging = map(trace.get_sampler_stats, (STEPS[settings.algorithm], "diverging"))
        return Output.of_mcmc(job, trace.samples, steps + AT_THE_START, diverging)

    run(0, example, 0, 1)  # Numba compiles on the first call
    return sample


def _hamiltonian(job: Job, model: Any, example: Point) -> Callable[[Point], Any]:
    settings = job.settings
    gradient = model.logp_dlogp_function(ravel_inputs=True, initial_point=example)
    gradient.trust_input = True

    def new_step(point: Point) -> Any:
        position = np.concatenate([np.ravel(value) for value in point.values() if value.dtype.kind == "f"])
        size, ones = len(position), np.ones_like(position)
        common = {
            "model": model,
            "logp_dlogp_func": gradient,
            "initial_point": point,
            "step_scale": settings.step_size * size**0.25,  # PyMC divides by this root
            "Emax": DIVERGENT_ENERGY,
        }
        if settings.algorithm == "nuts":
            dense = settings.metric == "dense"
            adapting, unit = (
                (QuadPotentialFullAdapt, np.diag(ones)) if dense else (QuadPotentialDiagAdapt, ones)
            )
            return pm.NUTS(
                potential=adapting(size, position, unit, PRIOR_WEIGHT),
                target_accept=settings.target_accept,
                max_treedepth=settings.max_depth,
                early_max_treedepth=settings.max_depth,
                **common,
            )
        return pm.HamiltonianMC(
            potential=QuadPotentialDiag(ones),
            path_length=settings.path_length,
            max_steps=settings.leapfrog_steps,
            adapt_step_size=False,
            step_rand=None,
            **common,
        )

    return new_step


def _with_discrete_steps(
    new_step: Callable[[Point], Any] | None, model: Any, example: Point
) -> Callable[[Point], Any]:
    """Those that `pm.sample` would assign."""
    _, chosen = pm.sampling.mcmc.assign_step_methods(model, new_step and new_step(example))
    steps = pm.sampling.mcmc.instantiate_steppers(model, [], chosen, initial_point=example)
    discrete = pm.CompoundStep(steps) if isinstance(steps, list) else steps
    first_state = discrete.sampling_state

    def with_them(point: Point) -> Any:
        discrete.sampling_state = deepcopy(first_state)
        return pm.CompoundStep([new_step(point), discrete]) if new_step else discrete

    return with_them


def _advi(job: Job, program: CompiledProgram) -> Sampler:
    settings, example = job.settings, program.point(job.example)
    with program.model:
        inference = (pm.ADVI if settings.algorithm == "advi" else pm.FullRankADVI)(random_seed=0)
        optimiser = pm.adam(learning_rate=settings.learning_rate)
        # Without the score, PyMC 6.5 would use the same noise in every step.
        step = inference.objective.step_function(
            obj_n_mc=settings.elbo_samples, obj_optimizer=optimiser, score=True
        )
    approximation, empty = inference.approx, program.trace(example)
    [group] = approximation.groups
    _set_scale(group)
    state = {each: each.get_value() for each in step.get_shared()}  # the guide's, Adam's and the generators'
    generators = [each for each, value in state.items() if isinstance(value, np.random.Generator)]

    def fit(seed: int, point: Point, iterations: int, draws: int) -> Any:
        for variable, value in state.items():
            variable.set_value(value)
        group.params_dict["mu"].set_value(np.concatenate([np.ravel(point[name]) for name in group.ordering]))
        pm.pytensorf.reseed_rngs(generators, [seed, 0])
        for _ in range(iterations):
            step()
        free = approximation.sample_dict_fn(draws, random_seed=[seed, 1])
        rows = ([np.asarray(free[name][i]) for name in point] for i in range(draws))
        constrained = [[value.copy() for value in empty.fn(*row)] for row in rows]
        return dict(zip(empty.varnames, zip(*constrained, strict=True), strict=True))

    fit(0, example, 1, 1)  # Numba compiles on the first call
    return lambda seed, start: Output.of_advi(
        job, fit(seed, program.point(start), settings.iterations, settings.draws)
    )


def _set_scale(group: Any) -> None:
    before_softplus = np.log(np.expm1(ADVI_INITIAL_SCALE))
    if "rho" in group.params_dict:
        name, scale = "rho", np.full(group.ddim, before_softplus)
    else:
        name, scale = "L_tril", (before_softplus * np.eye(group.ddim))[group.tril_indices]
    group.params_dict[name].set_value(pm.floatX(scale))
