"""Hamiltonian Monte Carlo, which tunes its step and its metric during the warm-up."""

import numpy as np


def sample(log_density, dimension, start, rng, settings):
    x, (value, slope) = start, log_density(start)
    step, scale, path = 0.1, np.ones(dimension), []
    for i in range(1, settings.warmup + settings.draws + 1):
        y, new_slope, p = x, slope, rng.normal(size=dimension)
        energy = p @ p / 2 - value
        for _ in range(rng.integers(1, settings.own["most_steps"] + 1)):
            p = p + step / 2 * scale * new_slope
            y = y + step * scale * p
            new_value, new_slope = log_density(y)
            p = p + step / 2 * scale * new_slope
        chance = np.exp(min(energy + new_value - p @ p / 2, 0))
        if rng.uniform() < chance:
            x, value, slope = y, new_value, new_slope
        path.append(x)
        if i <= settings.warmup:
            step *= np.exp((chance - settings.target_accept) * (1 if i < 0.8 * settings.warmup else 0.1))
            if i in (settings.warmup // 4, settings.warmup // 2):
                scale = np.std(path[i // 2 :], axis=0) + 1e-9
        yield x
