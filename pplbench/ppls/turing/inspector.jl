# What a Turing program says about itself.

using LinearAlgebra: Hermitian, PosDefException, SingularException, diag, isposdef, istril
using Random: Xoshiro
using Turing: Bijectors, Distributions
using Turing.Distributions: PDMats

include("points.jl")

function inspect(job)
    model = julia_model(job)
    refuse(reason) = throw(ProgramError("$(job.program): $reason"))
    model isa DynamicPPL.Model || refuse("the function returned a value of type $(nameof(typeof(model))), not a model")
    name = findfirst(ismissing, merge(model.args, model.defaults))
    name === nothing && return model
    return refuse("the data has no $name, so the program would sample it instead of observing it")
end

"Calls `parameter(site, prior, value)` or `observation(distribution, value)` at each `~`."
Base.@kwdef struct Watcher <: DynamicPPL.AbstractAccumulator
    parameter::Function = Returns(nothing)
    observation::Function = Returns(nothing)
end

DynamicPPL.accumulator_name(::Type{Watcher}) = :Watcher
DynamicPPL.accumulate_assume!!(it::Watcher, value, _, _, site, prior, _) = (it.parameter(site, prior, value); it)
DynamicPPL.accumulate_observe!!(it::Watcher, given, value, _, _) = (it.observation(given, value); it)
DynamicPPL.reset(watcher::Watcher) = watcher
DynamicPPL.split(watcher::Watcher) = watcher
DynamicPPL.combine(watcher::Watcher, ::Watcher) = watcher
Base.copy(watcher::Watcher) = watcher

function evaluate(model, start, accumulators...; seed=0)
    empty = DynamicPPL.OnlyAccsVarInfo(accumulators)
    return last(DynamicPPL.init!!(Xoshiro(seed), model, empty, start, DynamicPPL.UnlinkAll()))
end

at(point) = InitFromParams(Point(point), nothing)

"The sites' indices and values, by the name of their array, in the program's order."
function recorded(evaluated)
    found = OrderedDict{Symbol,Any}()
    for (site, value) in pairs(DynamicPPL.densify!!(DynamicPPL.get_raw_values(evaluated)))
        name, indices = place(site)
        push!.(get!(() -> (Any[], Any[]), found, name), (indices, value))
    end
    return found
end

struct Within <: DynamicPPL.AbstractInitStrategy
    radius::Float64
end

function DynamicPPL.init(rng::AbstractRNG, site::VarName, prior::Distribution, within::Within)
    prior isa DiscreteDistribution && refuse_discrete(first(place(site)))
    return DynamicPPL.init(rng, site, prior, InitFromUniform(-within.radius, within.radius))
end

function draw(model, seed, radius)
    counts = OrderedDict{Symbol,Int}()
    tally(site, _, value) = mergewith!(+, counts, Dict(first(place(site)) => length(dense(value))))
    accumulators = Watcher(; parameter=tally), DynamicPPL.RawValueAccumulator(false)
    found = recorded(evaluate(model, Within(radius), accumulators...; seed))
    point = NamedTuple(name => assembled(found[name]...) for name in keys(counts))
    for (name, count) in counts
        length(point[name]) == count && continue
        throw(ProgramError("each element of $name must be on the left of exactly one ~"))
    end
    return point
end

density_at(model, point) = logjoint(model, Point(point))

const LINKED = IdDict{Any,Any}()  # by model

function linked(model)
    return get!(LINKED, model) do
        DynamicPPL.LogDensityFunction(model, DynamicPPL.getlogjoint_internal, DynamicPPL.LinkAll(); adtype=AutoForwardDiff())
    end
end

unconstrained(model, point) = rand(Xoshiro(0), linked(model), at(point))
gradient_at(model, position) = DynamicPPL.LogDensityProblems.logdensity_and_gradient(linked(model), position)

"The independent parts of a distribution, each with its part of the value. Nothing if it is all one."
function parts(given, value)
    rank = length(size(given))
    is_repeated = value isa AbstractArray && ndims(value) > rank
    return is_repeated ? zip(Iterators.repeated(given), slices(value, rank)) : factors(given, value)
end

slices(values, rank) = rank == 0 ? values : eachslice(values; dims=Tuple((rank + 1):ndims(values)))

factors(_, _) = nothing
factors(given::Distributions.Product, value) = zip(given.v, value)
factors(given::Distributions.ProductDistribution{N,M}, value) where {N,M} = zip(given.dists, slices(value, M))

function factors(given::MvNormal{<:Real,<:Union{PDMats.PDiagMat,PDMats.ScalMat}}, value)
    return zip(Normal.(mean(given), sqrt.(var(given))), value)
end

function supports(prior, value)
    split = parts(prior, value)
    split === nothing || return all(splat(supports), split)
    try
        return insupport(prior, value)
    catch problem
        problem isa MethodError || rethrow()
        return logpdf(prior, value) > -Inf
    end
end

# For these, `insupport` is missing, checks too little, or allows for no rounding.
supports(prior::Bijectors.OrderedDistribution, value) = issorted(value) && supports(prior.dist, value)
supports(prior::LKJCholesky, value) = insupport(prior, value) && istril(value.factors) && all(>(0), diag(value.factors))
supports(::LKJ, value) = all(≈(1), diag(value)) && is_covariance(value)
supports(::Union{Wishart,InverseWishart}, value) = is_covariance(value)
is_covariance(value) = value ≈ value' && isposdef(Hermitian(Matrix(value)))

function allows(model, point)
    unchecked = sum(length, point; init=0)
    function check(_, prior, value)
        supports(prior, value) || throw(DomainError(value))
        unchecked -= prod(size(prior))
    end
    try
        evaluate(model, at(point), Watcher(; parameter=check))
    catch problem
        # A prior whose bounds cross throws this too. One that comes after the last prior is the likelihood's.
        problem isa DomainError && return unchecked == 0
        problem isa Union{PosDefException,SingularException} || rethrow()
    end
    return true
end

is_numeric(value) = value isa Union{Real,Cholesky} || (value isa AbstractArray && all(is_numeric, value))

function derived(model, point, names)
    found = recorded(evaluate(model, at(point), DynamicPPL.RawValueAccumulator(true)))
    tracked = [name for (name, (_, values)) in found if !haskey(point, name) && is_numeric(values)]
    return NamedTuple(name => assembled(found[name]...) for name in (names === nothing ? tracked : Symbol.(names)))
end

function log_likelihoods(model, point)
    terms = Float64[]
    function add(given, value)
        split = parts(given, value)
        split === nothing ? push!(terms, logpdf(given, value)) : foreach(splat(add), split)
    end
    evaluate(model, at(point), Watcher(; observation=add))
    return terms
end
