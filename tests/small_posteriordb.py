"""Writes a small database in posteriordb's layout, whose posteriors are all of five schools."""

import json
import zipfile

import pplbench

PROGRAM = """
data { int J; vector[J] y, sigma; }
parameters { real mu; real<lower=0> tau; vector[J] theta_trans; }
transformed parameters { vector[J] theta = mu + tau * theta_trans; }
model {
#include priors.stan
  y ~ normal(theta, sigma);
}
"""
PRIORS = "target += normal_lpdf(mu | 0, 5) + cauchy_lpdf(tau | 0, 5) + std_normal_lpdf(theta_trans);"


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str) else json.dumps(content)
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr(path.stem, text)
    else:
        path.write_text(text)


def chains_of(draws, shift=0):
    """As in the database, they hold the transformed theta, and not the sampled theta_trans."""
    theta = draws["mu"][:, None] + draws["tau"][:, None] * draws["z"] + shift
    scalars = {f"theta[{j}]": column for j, column in enumerate(theta.T, 1)}
    scalars |= {"mu": draws["mu"], "tau": draws["tau"]}
    return [{name: values[chain:4000:4].tolist() for name, values in scalars.items()} for chain in range(4)]


def write_clone(folder, entries):
    """`entries` has each posterior's model, data and reference."""
    root = folder / "posterior_database"
    model = pplbench.get_model("eight_schools")
    split = model.split_from({"y": [9.0, -4, 3, 12, 0], "sigma": [8.0, 6, 9, 7, 10]}, mu_scale=5, tau_scale=5)
    draws = model.exact_posterior(split).points
    write(root / "data/data/schools.json.zip", {"J": 5, **{k: v.tolist() for k, v in split.train.items()}})
    write(root / "models/stan/eight_schools_noncentered.stan", PROGRAM)
    write(root / "models/stan/priors.stan", PRIORS)
    write(root / "models/stan/plain.stan", PROGRAM)
    write(root / "reference_posteriors/draws/draws/right.json.zip", chains_of(draws))
    write(root / "reference_posteriors/draws/draws/shifted.json.zip", chains_of(draws, shift=2))
    for name, values in entries.items():
        keys = ("model_name", "data_name", "reference_posterior_name")
        write(root / f"posteriors/{name}.json", {"name": name, **dict(zip(keys, values, strict=True))})
    return root.parent
