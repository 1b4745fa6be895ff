# contract.py for an adapter in Julia, which defines:
#
#     prepare(job)        returns (seed, start) -> Output, with every method of a chain compiled
#     log_density(job)    returns point -> Float64
#     imports(job)        optional: loads what only some settings need; timed as import
#
# A file for the `call` workload defines `define(job)`, which returns seed -> Called.
#
# `job`, its `data`, `example` and `settings`, and each point are named tuples. Arrays have NumPy's axes in
# reverse, and indices in the data count from 0.

const DIVERGENT_ENERGY = 1000.0
const ADVI_INITIAL_SCALE = 0.1

"One chain. The last axis of each of `draws` counts the kept draws."
Base.@kwdef struct Output
    draws::NamedTuple
    gradients::Int
    warmup_gradients::Union{Int,Nothing} = nothing
    diverging::Union{Vector{Bool},Nothing} = nothing
    warmup_s::Union{Float64,Nothing} = nothing
end

"`draws` has a vector of values for each parameter. `steps` covers every iteration; the rest need not."
function of_mcmc(job, draws, steps, diverging)
    (; warmup) = job.settings
    whole = warmup + job.settings.draws
    length(steps) == whole || error("a chain counted gradients for $(length(steps)) iterations; count all $whole")
    kept(values) = last(values, job.settings.draws)
    return Output(;
        draws=map(stack ∘ kept, draws),
        gradients=sum(steps),
        warmup_gradients=sum(first(steps, warmup)),
        diverging=diverging === nothing ? nothing : Vector{Bool}(kept(diverging)),
    )
end

of_advi(job, draws) = Output(; draws=map(stack, draws), gradients=job.settings.iterations * job.settings.elbo_samples)

"One call's chains. The last two axes of each array count the draws and the chains."
struct Called
    draws::NamedTuple
    diverging::Union{Matrix{Bool},Nothing}
end

"`draws` has a draw × chain matrix of values for each parameter."
called(draws, diverging) = Called(map(stack, draws), diverging)

# Each is read once. Defining a method makes Mooncake drop its gradients, which a chain would then compile again.
const PROGRAMS = Dict{String,Module}()

"The program's `model(data)`. It is newer than the caller, so use it through `invokelatest`."
function julia_model(job)
    program = get!(PROGRAMS, job.program) do
        fresh = Module(:Program)
        Base.include(fresh, job.program)
        fresh
    end
    return invokelatest(() -> program.model(job.data))
end
