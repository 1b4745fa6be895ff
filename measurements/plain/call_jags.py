import os
import subprocess
from pathlib import Path

import numpy as np
from serve import serve, task


def fit(seed: int) -> object:
    values = {name: ", ".join(map(str, np.atleast_1d(each))) for name, each in task.stan_data.items()}
    Path("data.R").write_text("".join(f"{name} <- c({text})\n" for name, text in values.items()))
    chains = range(1, task.chains + 1)
    for chain in chains:
        Path(f"inits{chain}.R").write_text(
            f'.RNG.name <- "base::Mersenne-Twister"\n.RNG.seed <- {seed + chain}\n'
        )
    script = [
        "load glm",
        f'model in "{task.program}"',
        'data in "data.R"',
        f"compile, nchains({task.chains})",
        *(f'parameters in "inits{chain}.R", chain({chain})' for chain in chains),
        "initialize",
        f"update {task.warmup}",
        *(f"monitor {name}" for name in ("mu", "tau", "z")),
        f"update {task.draws}",
        "coda *",
    ]
    Path("script").write_text("\n".join(script) + "\n")
    subprocess.run([os.environ["JAGS"], "script"], stdout=subprocess.DEVNULL, check=True)
    return [np.loadtxt(f"CODAchain{chain}.txt") for chain in chains]


serve(fit)
