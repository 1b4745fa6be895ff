from types import SimpleNamespace

import pyro
import pyro.distributions as dist
import torch


def model(data: SimpleNamespace) -> None:
    size = data.num_categories
    prev = pyro.sample("prev", dist.Dirichlet(torch.full([size], 1 / size)))
    confusion = pyro.sample("confusion_matrix", dist.Dirichlet(data.a).expand([data.k, size]).to_event(2))
    by_label = confusion.log().transpose(1, 2).reshape(-1, size)
    pyro.factor("labels", ((data.counts @ by_label).exp() @ prev).log().sum())
