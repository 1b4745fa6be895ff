using JSON, LinearAlgebra, Random, Turing

# Quoted, so that the first call's time includes the model's definition.
definition = quote
    @model function schools(y, sigma, mu_scale, tau_scale)
        mu ~ Normal(0, mu_scale)
        tau ~ truncated(Cauchy(0, tau_scale); lower=0)
        z ~ MvNormal(zeros(length(y)), I)
        y ~ MvNormal(mu .+ tau .* z, Diagonal(sigma .^ 2))
    end
end

task = JSON.parsefile("task.json")
data, model = task.stan_data, nothing
for line in eachline(stdin)
    started = time()
    if model === nothing
        defined = eval(definition)
        global model = invokelatest(defined, Float64.(data.y), Float64.(data.sigma), data.mu_scale, data.tau_scale)
    end
    kernel = NUTS(task.warmup, 0.8)
    rng = Xoshiro(parse(Int, line))
    chains = @invokelatest sample(rng, model, kernel, MCMCSerial(), task.draws, task.chains)
    stack(parent(chains[@varname(z)]))
    println("seconds ", time() - started)
    flush(stdout)
end
