using LinearAlgebra, Turing

@model function noisy_or_topic(words, leak, weights, topics)
    active = zeros(Int, topics)
    rates = copy(leak)
    for j in 1:topics
        active[j] ~ Bernoulli(-expm1(-rates[j]))
        active[j] == 1 && (rates .+= view(weights, :, j))
    end
    words ~ product_distribution(Bernoulli.(.-expm1.(.-rates[(topics + 1):end])))
end

model(data) = noisy_or_topic(data.words .== 1, data.weights[1, :], permutedims(data.weights[2:end, :]), data.num_topics)
