# Turing as its tutorials call it: `sample` and `vi`.

include("adapter.jl")

function define(job)
    fit = job.settings.algorithm in ("advi", "advi_fullrank") ? call_vi : call_sample
    model = julia_model(job)
    return seed -> fit(job, model, Xoshiro(seed))
end

function call_sample(job, model, rng)
    (; algorithm, chains, chain_method, warmup, draws, init_radius) = job.settings
    ensemble = chain_method == "parallel" ? MCMCThreads() : MCMCSerial()
    function chains_of(kernel, start)
        options = (; discard_initial=warmup, initial_params=fill(start, chains), progress=false)
        return sample(rng, model, kernel, ensemble, draws, chains; options...)
    end
    if algorithm == "gibbs"
        # Proposals are Bools. From a start of Ints, Julia would compile a sweep for every mix of the two.
        fit = chains_of(flips(rng, model), InitFromParams(map(Array{Bool}, job.example), nothing))
        rows = [FlexiChains.parameters_at(fit; iter, chain) for iter in 1:draws, chain in 1:chains]
        return called(by_parameter(name -> [row[name] for row in rows], job), nothing)
    end
    start = job.start === nothing ? InitFromUniform(-init_radius, init_radius) : InitFromParams(job.start, nothing)
    fit = chains_of(hamiltonian_kernel(job), start)
    return called(by_parameter(name -> parent(fit[name]), job), divergences(job, fit))
end

function call_vi(job, model, rng)
    (; algorithm, iterations, draws) = job.settings
    family = algorithm == "advi" ? q_meanfield_gaussian : q_fullrank_gaussian
    fitted = vi(rng, model, family, iterations; adtype=back_end(job), algorithm=descent(job), show_progress=false)
    rows = reshape(rand(rng, fitted, draws), :, 1)
    return called(by_parameter(name -> [row[name] for row in rows], job), nothing)
end
