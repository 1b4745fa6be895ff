from pathlib import Path

import numpy as np

from pplbench.extend import Parameter, Program, Reparameterisation, register


def to_model(point, data):
    return {
        "alpha": np.exp(data.alpha_loc + data.alpha_scale * point["z"][0]),
        "rho": np.exp(data.rho_loc + data.rho_scale * point["z"][1]),
        "sigma": np.exp(data.sigma_loc + data.sigma_scale * point["z"][2]),
    }


def log_determinant(point, data):  # a constant may be left out
    return np.log([*to_model(point, data).values()]).sum()


FROM_Z = Reparameterisation(lambda data: {"z": Parameter((3,))}, to_model, log_determinant)
register(Program("gp_regression", "numpyro", Path(__file__).with_name("gp.py"), "standardised", FROM_Z))
