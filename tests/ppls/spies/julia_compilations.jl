# A real adapter, which fails if Julia's JIT works during a chain.

module Spied
using ..Adapter: ADVI_INITIAL_SCALE, DIVERGENT_ENERGY, julia_model, of_advi, of_mcmc
include(ENV["SPY_ON"])
end

const ALLOWED_S = 0.02

imports(job) = Spied.imports(job)
log_density(job) = Spied.log_density(job)
compiled_s() = first(Base.cumulative_compile_time_ns()) / 1e9

"A sampler for a newly read program, none of whose methods is compiled."
function afresh(job)
    empty!(PROGRAMS)
    return Spied.prepare(job)
end

function prepare(job)
    sampler = Spied.prepare(job)
    Base.cumulative_compile_timing(true)
    return function (seed, start)
        before = compiled_s()
        output = invokelatest(haskey(ENV, "SPY_SABOTAGE") ? afresh(job) : sampler, seed, start)
        spent = compiled_s() - before
        spent < ALLOWED_S || error("Julia compiled inside the clock, for $spent s")
        return output
    end
end
