using LinearAlgebra, Turing

@model function eight_schools(y, data)
    mu ~ Normal(0, data.mu_scale)
    tau ~ truncated(Cauchy(0, data.tau_scale); lower=0)
    z ~ MvNormal(zeros(data.n), I)
    y ~ MvNormal(mu .+ tau .* z, Diagonal(data.sigma .^ 2))
end

model(data) = eight_schools(data.y, data)
