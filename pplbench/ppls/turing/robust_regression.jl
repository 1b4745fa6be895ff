using LinearAlgebra, Turing

@model function robust_regression(y, X, data)
    alpha ~ Normal(0, data.alpha_scale)
    beta ~ MvNormal(fill(data.beta_loc, data.k), data.beta_scale^2 * I)
    nu ~ Gamma(data.nu_shape, data.nu_scale)
    sigma ~ Exponential(data.sigma_mean)
    # Through the density at 0, since a TDist for each row would run the gamma functions once a row.
    tails = sum(log1p.(abs2.(y .- alpha .- X * beta) .* inv(nu * sigma^2)))
    @addlogprob! data.n * (logpdf(TDist(nu; check_args=false), 0) - log(sigma)) - (nu + 1) / 2 * tails
end

model(data) = robust_regression(data.y, permutedims(data.X), data)
