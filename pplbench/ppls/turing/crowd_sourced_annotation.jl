using Turing

@model function crowd_sourced_annotation(counts, confusion_prior, categories)
    prev ~ Dirichlet(categories, 1 / categories)
    confusion_matrix ~ confusion_prior
    by_label = reshape(permutedims(log.(confusion_matrix), (1, 3, 2)), :, categories)
    @addlogprob! sum(log, exp.(counts * by_label) * prev)
end

function model(data)
    rows = [Dirichlet(collect(a)) for a in eachcol(data.a), _ in 1:(data.k)]
    counts = Matrix{Float64}(data.counts')
    return crowd_sourced_annotation(counts, product_distribution(rows), data.num_categories)
end
