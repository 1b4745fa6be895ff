# A real file for calls, which defines the latest job for each call. So one child can try many settings.

include(ENV["SPY_ON"])

define(job::NamedTuple) = seed -> invokelatest(invoke(define, Tuple{Any}, Main.latest_job[]), seed)
