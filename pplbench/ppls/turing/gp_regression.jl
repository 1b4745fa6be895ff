using LinearAlgebra, Turing
using Turing.Distributions.PDMats: PDMat

@model function gp_regression(y, distances, data)
    alpha ~ LogNormal(data.alpha_loc, data.alpha_scale)
    rho ~ LogNormal(data.rho_loc, data.rho_scale)
    sigma ~ LogNormal(data.sigma_loc, data.sigma_scale)
    covariance = alpha^2 .* exp.((-0.5 / rho^2) .* distances) + sigma^2 * I
    factor = cholesky(Symmetric(covariance); check=false)
    if issuccess(factor)
        y ~ MvNormal(PDMat(covariance, factor))
    else
        @addlogprob! -Inf
    end
end

model(data) = gp_regression(data.y, [sum(abs2, a - b) for a in eachcol(data.x), b in eachcol(data.x)], data)
