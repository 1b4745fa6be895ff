from typing import Any

import pyro
import pyro.distributions as dist
import torch
from pyro.infer import HMC, MCMC, NUTS, SVI, JitTrace_ELBO, autoguide
from pyro.infer.mcmc.util import initialize_model
from serve import serve, task

torch.set_default_dtype(torch.float64)
pyro.enable_validation(False)
x, y = torch.tensor(task.x), torch.tensor(task.y)
distances, identity, zeros = (x[:, None] - x) ** 2, torch.eye(len(y)), torch.zeros(len(y))


def model() -> None:
    alpha = pyro.sample("alpha", dist.LogNormal(0.0, 0.1))
    rho = pyro.sample("rho", dist.LogNormal(0.0, 1.0))
    sigma = pyro.sample("sigma", dist.LogNormal(0.0, 1.0))
    kernel = alpha**2 * torch.exp(-0.5 / rho**2 * distances) + sigma**2 * identity
    pyro.sample("y", dist.MultivariateNormal(zeros, kernel), obs=y)


guide, loss = autoguide.AutoNormal(model), JitTrace_ELBO(ignore_jit_warnings=True)
_, potential, transforms, _ = initialize_model(model, jit_compile=True, skip_jit_warnings=True)


def fit(seed: int) -> Any:
    pyro.set_rng_seed(seed)
    if task.algorithm == "advi":
        svi = SVI(model, guide, pyro.optim.Adam({"lr": task.learning_rate}), loss)
        for _ in range(task.iterations):
            svi.step()
        with torch.no_grad(), pyro.plate("draws", task.draws):
            return guide()
    fixed = {"adapt_step_size": False, "adapt_mass_matrix": False}
    kernel = (
        NUTS(potential_fn=potential)
        if task.algorithm == "nuts"
        else HMC(potential_fn=potential, step_size=task.step_size, num_steps=task.leapfrog_steps, **fixed)
    )
    start = initialize_model(model)[0]
    mcmc = MCMC(kernel, task.draws, task.warmup, start, transforms=transforms, disable_progbar=True)
    mcmc.run()
    return mcmc.get_samples()


serve(fit)
