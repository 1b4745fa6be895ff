import pytest

from pplbench.core.errors import InputError
from pplbench.core.settings import Settings
from pplbench.registration import CATALOGUE


def test_the_full_tier_has_the_published_settings():
    advi, hmc, nuts = (Settings.of(name, "full", {}) for name in ("advi", "hmc", "nuts"))
    assert (advi.chains, advi.elbo_samples, advi.iterations) == (4, 1, 2000)
    assert (hmc.chains, hmc.step_size, hmc.leapfrog_steps, hmc.warmup, hmc.draws) == (
        4,
        0.01,
        100,
        1000,
        1000,
    )
    assert (nuts.chains, nuts.max_depth, nuts.target_accept, nuts.warmup, nuts.draws) == (
        4,
        10,
        0.8,
        1000,
        1000,
    )


def test_a_chains_seed_depends_on_the_runs_seed_and_its_index_alone():
    assert Settings("nuts", chains=8).chain_seeds()[:4] == Settings("hmc").chain_seeds()
    seeds = [seed for run in range(100) for seed in Settings("nuts", seed=run).chain_seeds()]
    assert len(set(seeds)) == 400
    assert 0 <= min(seeds) < max(seeds) < 2**31


@pytest.mark.parametrize(
    "setting", [{"chains": 0}, {"draws": 10.5}, {"warmup": True}, {"target_accept": 1}, {"step_size": "0.1"}]
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(InputError, match=f"{next(iter(setting))} must"):
        Settings.of("nuts", "quick", setting)


def test_a_ppls_own_setting_is_one_of_its_choices():
    choices = {"autodiff": ("forward", "reverse")}
    assert Settings.of("nuts", "quick", {}, choices=choices).used()["autodiff"] == "forward"
    assert Settings.of("nuts", "quick", {"autodiff": "reverse"}, choices=choices).own == {
        "autodiff": "reverse"
    }
    with pytest.raises(InputError, match="unknown autodiff 'zygote'; choose from forward, reverse"):
        Settings.of("nuts", "quick", {"autodiff": "zygote"}, choices=choices)


@pytest.mark.parametrize(("algorithm", "largest"), [("nuts", 20), ("advi", 10), ("advi_fullrank", 4)])
def test_forward_mode_is_turings_default_while_a_gradient_has_few_inputs(algorithm, largest):
    choices = (CATALOGUE.ppl("turing").own_settings(algorithm, size) for size in (largest, largest + 1))
    assert [each["autodiff"][0] for each in choices] == ["forwarddiff", "mooncake"]
