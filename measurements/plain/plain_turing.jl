using JSON, LinearAlgebra, Random, Turing
using Turing: AdvancedVI
using Turing.Distributions.PDMats: PDMat

@model function gp(y, distances)
    alpha ~ LogNormal(0, 0.1)
    rho ~ LogNormal(0, 1)
    sigma ~ LogNormal(0, 1)
    kernel = alpha^2 .* exp.((-0.5 / rho^2) .* distances) + sigma^2 * I
    factor = cholesky(Symmetric(kernel); check=false)
    issuccess(factor) || return @addlogprob! -Inf
    y ~ MvNormal(PDMat(kernel, factor))
end

function fit(rng, model, task)
    if task.algorithm == "advi"
        algorithm = KLMinRepGradDescent(
            AutoForwardDiff();
            optimizer=AdvancedVI.Optimisers.Adam(task.learning_rate),
            averager=AdvancedVI.NoAveraging(),
            operator=AdvancedVI.ClipScale(),
        )
        return rand(rng, vi(rng, model, q_meanfield_gaussian, task.iterations; algorithm, show_progress=false), task.draws)
    end
    kernel = task.algorithm == "nuts" ? NUTS(task.warmup, 0.8; init_ϵ=1.0) : HMC(task.step_size, task.leapfrog_steps)
    return sample(rng, model, kernel, task.draws; discard_initial=task.warmup, progress=false, verbose=false, check_model=false)
end

task = JSON.parsefile("task.json")
x = Float64.(task.x)
model = gp(Float64.(task.y), (x .- x') .^ 2)
for line in eachline(stdin)
    seconds = @elapsed fit(Xoshiro(parse(Int, line)), model, task)
    println("seconds ", seconds)
    flush(stdout)
end
