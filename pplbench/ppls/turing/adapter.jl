using LinearAlgebra: Diagonal, LowerTriangular
using Random: Xoshiro
using Turing
using Turing: AdvancedVI, DynamicPPL, FlexiChains

const BACK_ENDS = Dict(
    "forwarddiff" => (nothing, AutoForwardDiff()),
    "mooncake" => (:Mooncake, AutoMooncake()),
    "reversediff" => (:ReverseDiff, AutoReverseDiff()),
)
const FLIP_CHANCE = 0.8  # always flipping would make a chain periodic
# Long enough to end a window of adaptation, so that every method of a chain is compiled.
const REHEARSAL = (; warmup=200, draws=4, max_depth=2, leapfrog_steps=2, iterations=4)
const QUIET = (; progress=false, verbose=false, check_model=false)

function imports(job)
    package = first(BACK_ENDS[get(job.settings.own, :autodiff, "forwarddiff")])
    package === nothing || Base.require(@__MODULE__, package)
end

back_end(job) = last(BACK_ENDS[job.settings.own.autodiff])

function prepare(job)
    fit = get(Dict("gibbs" => gibbs, "hmc" => hamiltonian, "nuts" => hamiltonian), job.settings.algorithm, advi)
    model = julia_model(job)
    sampler(job) = (seed, start) -> fit(job, model, Xoshiro(seed), start)
    rehearsal = job.settings.algorithm == "gibbs" ? (; REHEARSAL..., warmup=4) : REHEARSAL
    rehearse = sampler((; job..., settings=(; job.settings..., rehearsal...)))
    # Twice: Mooncake compiles again when it first reuses the gradient that it has kept.
    foreach(seed -> invokelatest(rehearse, seed, job.example), 1:2)
    return sampler(job)
end

log_density(job) = Base.Fix1(logjoint, julia_model(job))

by_parameter(values_of, job) = NamedTuple(name => values_of(DynamicPPL.VarName{name}()) for name in keys(job.example))

function hamiltonian(job, model, rng, start)
    (; algorithm, warmup, draws, step_size, leapfrog_steps, target_accept, max_depth) = job.settings
    adtype = back_end(job)
    kernel = if algorithm == "nuts"
        NUTS(warmup, target_accept; max_depth, Δ_max=DIVERGENT_ENERGY, init_ϵ=float(step_size), adtype)
    else
        HMC(float(step_size), leapfrog_steps; adtype)
    end
    initial_params = InitFromParams(start, nothing)
    # Turing's first row is the start. Warm-up's rows are kept for their step counts.
    chain = sample(rng, model, kernel, warmup + draws; discard_initial=1, initial_params, QUIET...)
    statistic(name) = vec(parent(chain[FlexiChains.Extra(name)]))
    diverging = statistic(:numerical_error) .| .!(statistic(:hamiltonian_energy_error) .< DIVERGENT_ENERGY)
    return of_mcmc(job, by_parameter(name -> vec(parent(chain[name])), job), statistic(:n_steps), diverging)
end

function flips(rng, model)
    flip(site) = site => MH(site => values -> Bernoulli(values[site] == 0 ? FLIP_CHANCE : 1 - FLIP_CHANCE))
    return Gibbs(map(flip, keys(rand(rng, model)))...)
end

function gibbs(job, model, rng, start)
    (; warmup, draws) = job.settings
    kernel = flips(rng, model)
    # Proposals are Bools. From a start of Ints, Julia would compile a sweep for every mix of the two.
    initial_params = InitFromParams(map(Array{Bool}, start), nothing)
    chain = sample(rng, model, kernel, draws; discard_initial=warmup + 1, initial_params, QUIET...)
    rows = [FlexiChains.parameters_at(chain; iter, chain=1) for iter in 1:draws]
    return of_mcmc(job, by_parameter(name -> [row[name] for row in rows], job), zeros(Int, warmup + draws), nothing)
end

descent(job) = KLMinRepGradDescent(
    back_end(job);
    n_samples=job.settings.elbo_samples,
    optimizer=AdvancedVI.Optimisers.Adam(job.settings.learning_rate),
    averager=AdvancedVI.NoAveraging(),
    operator=AdvancedVI.ClipScale(),
)

function advi(job, model, rng, start)
    (; algorithm, iterations, draws) = job.settings
    function family(rng, density)
        location = rand(rng, density, InitFromParams(start, nothing))
        scale = Diagonal(fill(ADVI_INITIAL_SCALE, length(location)))
        algorithm == "advi" && return q_meanfield_gaussian(rng, density; location, scale)
        return q_fullrank_gaussian(rng, density; location, scale=LowerTriangular(Matrix(scale)))
    end
    adtype = back_end(job)
    rows = rand(rng, vi(rng, model, family, iterations; adtype, algorithm=descent(job), show_progress=false), draws)
    return of_advi(job, by_parameter(name -> [row[name] for row in rows], job))
end
