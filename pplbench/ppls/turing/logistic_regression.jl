using LinearAlgebra, Turing

@model function logistic_regression(y, X, data)
    alpha ~ Normal(0, data.alpha_scale)
    beta ~ MvNormal(fill(data.beta_loc, data.k), data.beta_scale^2 * I)
    y ~ product_distribution(BernoulliLogit.(alpha .+ X * beta))
end

model(data) = logistic_regression(data.y .== 1, permutedims(data.X), data)
