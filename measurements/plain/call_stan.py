import shutil
from functools import cache

from cmdstanpy import CmdStanModel
from serve import serve, task


@cache
def model() -> CmdStanModel:
    return CmdStanModel(stan_file=shutil.copy(task.program, "schools.stan"))


def fit(seed: int) -> object:
    lengths = {"iter_warmup": task.warmup, "iter_sampling": task.draws, "chains": task.chains}
    return model().sample(task.stan_data, **lengths, parallel_chains=1, seed=seed).stan_variables()


serve(fit)
