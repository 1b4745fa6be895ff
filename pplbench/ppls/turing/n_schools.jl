using LinearAlgebra, Turing

half_cauchy(scale) = truncated(Cauchy(0, scale); lower=0)
effects(sigma, shape...) = filldist(Normal(0, sigma; check_args=false), shape...)

@model function n_schools(y, place, kind, noise, data)
    beta_baseline ~ data.scale_baseline * TDist(data.dof_baseline)
    sigma_state ~ half_cauchy(data.scale_state)
    sigma_district ~ half_cauchy(data.scale_district)
    sigma_type ~ half_cauchy(data.scale_type)
    beta_state ~ effects(sigma_state, data.num_states)
    beta_district ~ effects(sigma_district, data.num_districts_per_state, data.num_states)
    beta_type ~ effects(sigma_type, data.num_types)
    by_place = beta_baseline .+ beta_state' .+ beta_district
    y ~ MvNormal(by_place[place] .+ beta_type[kind], noise)
end

function model(data)
    place = 1 .+ data.district .+ data.num_districts_per_state .* data.state
    return n_schools(data.y, place, 1 .+ data.type, Diagonal(data.sigma .^ 2), data)
end
