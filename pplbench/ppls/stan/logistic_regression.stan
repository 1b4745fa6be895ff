data {
  int<lower=1> n, k;
  matrix[n, k] X;
  array[n] int<lower=0, upper=1> y;
  real beta_loc;
  real<lower=0> alpha_scale, beta_scale;
}
parameters {
  real alpha;
  vector[k] beta;
}
model {
  alpha ~ normal(0, alpha_scale);
  beta ~ normal(beta_loc, beta_scale);
  y ~ bernoulli_logit_glm(X, alpha, beta);
}
