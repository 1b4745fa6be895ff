# Turing as its tutorials call it: `sample` and `vi`.

include("adapter.jl")

function define(job)
    fit = job.settings.algorithm in ("advi", "advi_fullrank") ? call_vi : call_sample
    model = julia_model(job)
    return seed -> fit(job, model, Xoshiro(seed))
end

function call_sample(job, model, rng)
    (; algorithm, chains, warmup, draws, step_size, leapfrog_steps, target_accept, max_depth, init_radius) = job.settings
    options = (; progress=false)
    if algorithm == "gibbs"
        kernel = flips(rng, model)
    else
        adtype = back_end(job)
        kernel = if algorithm == "nuts"
            NUTS(warmup, target_accept; max_depth, init_ϵ=float(step_size), adtype)
        else
            HMC(float(step_size), leapfrog_steps; adtype)
        end
        options = (; options..., initial_params=fill(InitFromUniform(-init_radius, init_radius), chains))
    end
    fit = sample(rng, model, kernel, MCMCSerial(), draws, chains; discard_initial=warmup, options...)
    if algorithm == "gibbs"
        rows = [FlexiChains.parameters_at(fit; iter, chain) for iter in 1:draws, chain in 1:chains]
        return called(by_parameter(name -> [row[name] for row in rows], job), nothing)
    end
    return called(by_parameter(name -> parent(fit[name]), job), parent(fit[FlexiChains.Extra(:numerical_error)]))
end

function call_vi(job, model, rng)
    (; algorithm, iterations, draws) = job.settings
    family = algorithm == "advi" ? q_meanfield_gaussian : q_fullrank_gaussian
    fitted = vi(rng, model, family, iterations; adtype=back_end(job), algorithm=descent(job), show_progress=false)
    rows = reshape(rand(rng, fitted, draws), :, 1)
    return called(by_parameter(name -> [row[name] for row in rows], job), nothing)
end
