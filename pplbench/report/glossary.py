"""What the pages say about a metric or a check, where a reader meets it."""

MEANINGS = {
    "compile_s": "The one-off work before a chain runs at full speed.",
    "run_s": "The mean time of one chain, with its warm-up and without compilation.",
    "s_per_gradient": "The time that the sampler spends for each gradient of the log density.",
    "ess_per_s": "Effective sample size (ESS) per second. ESS is the number of independent draws"
    " that the chains are worth, for the worst parameter.",
    "ess_per_gradient": "Effective sample size (ESS) per gradient. ESS is the number of independent draws"
    " that the chains are worth. This measures the algorithm, and not the speed of its code.",
    "rhat_max": "How much the chains disagree, for the worst parameter. It is 1 when they agree.",
    "pll": "Predictive log likelihood: how well the draws predict data that the PPL did not see.",
    "accuracy_sds": "How far the worst parameter's mean and standard deviation (sd) are from the reference's,"
    " in its sds. The reference is a trusted answer. Chance alone gives up to about 0.15.",
    "peak_rss_mb": "The most memory that the PPL used.",
    "seconds_to_ess": "Set-up and warm-up, and the sampling that gives the worst parameter the wanted"
    " effective sample size (ESS). It is extrapolated if the cell's own ESS is less.",
    "ess_bulk_min": "The number of independent draws that the chains are worth, for the worst parameter.",
    "ess_tail_min": "The same for the posterior's tails.",
    "first_call_s": "The first fit in a new process, with compilation.",
    "repeat_call_s": "Each further fit in the same process.",
    "compilations_per_call": "How often each further fit compiles again.",
    "rss_growth_mb_per_call": "The memory that each further fit keeps.",
}

# What it means that a check failed.
CHECKS = {
    "non_finite_draws": "Some draws are NaN or infinite.",
    "constant_chains": "A chain never moved.",
    "duplicate_chains": "Two chains are copies of each other.",
    "seeds": "The seed does not decide the draws.",
    "gradient": "The gradient is not the derivative of the program's log density.",
    "same_density": "The programs are not the same posterior.",
    "same_posterior": "Two cells found different posteriors, and either could be the wrong one.",
    "rhat_max": "The chains disagree with each other.",
    "ess_bulk_min": "The chains are worth too few independent draws.",
    "ess_tail_min": "The chains are worth too few independent draws in the posterior's tails.",
    "divergence_rate": "Too many of the sampler's paths diverged, so it may have missed a region.",
    "mean_z": "A parameter's mean differs from the reference's.",
    "sd_z": "A parameter's standard deviation differs from the reference's.",
    "spread_z": "The posterior as a whole is wider or narrower than the reference.",
    "pll": "It predicts the test set differently from the reference.",
    "pll_per_point": "It predicts single test points differently from the reference.",
}
