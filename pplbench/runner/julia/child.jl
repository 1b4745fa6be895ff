# child.py for a PPL in Julia: the same requests, and the same answers.

include("wire.jl")
include("clocks.jl")

module Adapter
include(joinpath(@__DIR__, "..", "..", "ppls", "contract.jl"))
end

const homes = Dict{Symbol,String}()  # the file in which each of the adapter's functions belongs
const sampler = Ref{Any}()
const caller = Ref{Any}()

read_message(file) = decode(read(file, String))

function call(name::Symbol, job)
    isdefined(Adapter, name) || error("$(homes[name]) must define $name(job)")
    made = getglobal(Adapter, name)(job)
    made isa Function || error("$name(job) in $(homes[name]) must return a function")
    return made
end

function answer(::Val{:precompile}, _)
    Pkg = Base.require(Main, :Pkg)
    return last(timed(() -> Pkg.precompile(; already_instantiated=true)))
end

function answer(::Val{:load}, request)
    homes[:prepare] = something(request.sampler, request.adapter)
    homes[:log_density] = homes[:define] = request.adapter
    files = filter(!isnothing, [request.adapter, request.sampler])
    return last(timed(() -> foreach(file -> Base.include(Adapter, file), files)))
end

function answer(::Val{:prepare}, request)
    job = read_message(request.job_file)
    _, imported = timed(isdefined(Adapter, :imports) ? Adapter.imports : identity, job)
    _, times = timed() do
        sampler[] = call(:prepare, job)
        GC.gc()  # or the first chain would collect the compiler's garbage
    end
    return (; times..., import_s=imported.wall_s)
end

function answer(::Val{:log_density}, request)
    density = call(:log_density, read_message(request.job_file))
    return (; values=Float64[invokelatest(density, point) for point in read_message(request.points_file).points])
end

function answer(::Val{:chain}, request)
    output, times = timed(sampler[], request.seed, read_message(request.start_file))
    output isa Adapter.Output || error("a chain returned a $(typeof(output)); return of_mcmc or of_advi")
    fields = (name => getfield(output, name) for name in fieldnames(Adapter.Output))
    return (; times..., request.seed, fields...)
end

function answer(::Val{:call}, request)
    job = read_message(request.job_file)
    _, imported = timed(isdefined(Adapter, :imports) ? Adapter.imports : identity, job)
    output, times = timed() do
        isassigned(caller) || (caller[] = call(:define, job))
        called = invokelatest(caller[], request.seed)
        GC.gc(false)  # timed, or the full collection below would spare each call the cost of its garbage
        called
    end
    output isa Adapter.Called || error("a call returned a $(typeof(output)); return called(draws, diverging)")
    GC.gc()  # so that garbage does not pass for a leak
    return (; times..., import_s=imported.wall_s, compilations=nothing, output.draws, output.diverging)
end

function serve(replies::IO)
    for line in eachline(stdin)
        request = decode(line)
        write(replies, encode(invokelatest(answer, Val(Symbol(request[:do])), request)))
        flush(replies)
    end
end

try
    serve(fdio(parse(Int, only(ARGS))))
catch problem
    # Only the last lines are shown, so the message goes after the trace.
    Base.show_backtrace(IOContext(stderr, :stacktrace_types_limited => Ref(false)), catch_backtrace())
    println(stderr, "\n", sprint(showerror, problem; context=:limit => true))
    exit(1)
end
