from types import SimpleNamespace

import numpy as np
import pymc as pm


def model(data: SimpleNamespace) -> None:
    size = data.num_categories
    prev = pm.Dirichlet("prev", np.full(size, 1 / size))
    confusion = pm.Dirichlet("confusion_matrix", data.a, shape=(data.k, size, size))
    by_label = pm.math.log(confusion).swapaxes(1, 2).reshape((-1, size))
    by_category = by_label[data.labelers * size + data.labels].sum(1)
    pm.Potential("labels", pm.math.log(pm.math.exp(by_category) @ prev).sum())
