using JSON, LinearAlgebra, Random, Turing

@model function schools(y, sigma, mu_scale, tau_scale)
    mu ~ Normal(0, mu_scale)
    tau ~ truncated(Cauchy(0, tau_scale); lower=0)
    z ~ MvNormal(zeros(length(y)), I)
    y ~ MvNormal(mu .+ tau .* z, Diagonal(sigma .^ 2))
end

task = JSON.parsefile("task.json")
data = task.stan_data
for line in eachline(stdin)
    started = time()
    model = schools(Float64.(data.y), Float64.(data.sigma), data.mu_scale, data.tau_scale)
    kernel = NUTS(task.warmup, 0.8; init_ϵ=1.0)
    chains = sample(Xoshiro(parse(Int, line)), model, kernel, MCMCSerial(), task.draws, task.chains; progress=false)
    stack(parent(chains[@varname(z)]))
    println("seconds ", time() - started)
    flush(stdout)
end
