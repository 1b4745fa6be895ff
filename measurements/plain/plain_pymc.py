import numpy as np
import pymc as pm
from serve import serve, task

distances, y = np.subtract.outer(task.x, task.x) ** 2, np.array(task.y)

with pm.Model(check_bounds=False) as model:
    alpha, rho, sigma = (
        pm.LogNormal(name, 0, sd) for name, sd in {"alpha": 0.1, "rho": 1, "sigma": 1}.items()
    )
    kernel = alpha**2 * pm.math.exp(-0.5 / rho**2 * distances) + sigma**2 * np.eye(len(y))
    pm.MvNormal("y", np.zeros(len(y)), cov=kernel, observed=y)
    if task.algorithm == "advi":
        advi = pm.ADVI()
        advi.fit(1, obj_optimizer=pm.adam(learning_rate=task.learning_rate), progressbar=False)
    elif task.algorithm == "nuts":
        step = pm.NUTS()
    else:
        step = pm.HamiltonianMC(
            scaling=np.ones(3),
            step_scale=task.step_size * 3**0.25,
            path_length=(task.leapfrog_steps + 0.5) * task.step_size,
            adapt_step_size=False,
            step_rand=None,
        )


def fit(seed: int) -> object:
    if task.algorithm == "advi":
        advi.refine(task.iterations, progressbar=False)
        return advi.approx.sample_dict_fn(task.draws)
    quiet = {"progressbar": False, "compute_convergence_checks": False}
    trace = pm.sample(
        task.draws, tune=task.warmup, step=step, chains=1, random_seed=seed, model=model, **quiet
    )
    return float(trace.posterior.attrs["sampling_time"])  # without what each call compiles


serve(fit)
