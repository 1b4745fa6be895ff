import json
import os
import subprocess
from pathlib import Path

import numpy as np
from serve import serve, task

# The suite's executable: a second build of the same file would only add a minute.
model = Path(task.build, "model")
Path("data.json").write_text(json.dumps(task.stan_data))
sample = f"sample num_warmup={task.warmup} num_samples={task.draws}"
method = {
    "nuts": sample,
    "hmc": f"{sample} adapt engaged=0 algorithm=hmc engine=static"
    f" int_time={task.step_size * task.leapfrog_steps} metric=unit_e stepsize={task.step_size}",
    "advi": f"variational iter={task.iterations} adapt engaged=0 eta=0.5 eval_elbo={task.iterations + 1}"
    f" output_samples={task.draws}",
}[task.algorithm]


def fit(seed: int) -> object:
    arguments = f"{method} data file=data.json output refresh=0 random seed={seed}".split()
    with Path(os.devnull).open("w") as quiet:
        subprocess.run([model, *arguments], check=True, stdout=quiet, stderr=quiet)
    return np.loadtxt("output.csv", delimiter=",", comments=["#", "lp__"])


serve(fit)
