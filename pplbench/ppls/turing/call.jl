# Turing as its tutorials call it: `sample` and `vi`.

include("adapter.jl")

# Julia compiles every branch that a function might take. So each choice is made here, before the fit is compiled.
function define(job)
    (; algorithm, chain_method, init_radius) = job.settings
    model = julia_model(job)
    algorithm in ("advi", "advi_fullrank") && return fitting(call_vi, job, model)
    ensemble = chain_method == "parallel" ? MCMCThreads() : MCMCSerial()
    algorithm == "gibbs" && return fitting(call_gibbs, job, model, ensemble)
    given = job.start === nothing ? nothing : as_parameters(job)(job.start)
    start = given === nothing ? InitFromUniform(-init_radius, init_radius) : InitFromParams(given, nothing)
    return fitting(call_hamiltonian, job, model, ensemble, hamiltonian_kernel(job), start)
end

fitting(fit, arguments...) = seed -> fit(Xoshiro(seed), arguments...)

function chains_of(rng, job, model, ensemble, kernel, start)
    (; chains, warmup, draws) = job.settings
    options = (; discard_initial=warmup, initial_params=fill(start, chains))
    return sample(rng, model, kernel, ensemble, draws, chains; options...)
end

function call_hamiltonian(rng, job, model, ensemble, kernel, start)
    fit = chains_of(rng, job, model, ensemble, kernel, start)
    return called(by_parameter(name -> parent(fit[name]), job, fit), divergences(job, fit))
end

function call_gibbs(rng, job, model, ensemble)
    (; chains, draws) = job.settings
    # Proposals are Bools. From a start of Ints, Julia would compile a sweep for every mix of the two.
    start = InitFromParams(map(Array{Bool}, job.example), nothing)
    fit = chains_of(rng, job, model, ensemble, flips(rng, model), start)
    rows = [FlexiChains.parameters_at(fit; iter, chain) for iter in 1:draws, chain in 1:chains]
    return called(by_parameter(name -> [row[name] for row in rows], job, rows), nothing)
end

function call_vi(rng, job, model)
    (; algorithm, iterations, draws) = job.settings
    family = algorithm == "advi" ? q_meanfield_gaussian : q_fullrank_gaussian
    fitted = vi(rng, model, family, iterations; adtype=back_end(job), algorithm=descent(job))
    rows = reshape(rand(rng, fitted, draws), :, 1)
    return called(by_parameter(name -> [row[name] for row in rows], job, rows), nothing)
end
