data {
  int<lower=1> n, k;
  matrix[n, k] X;
  vector[n] y;
  real beta_loc;
  real<lower=0> alpha_scale, beta_scale, nu_shape, nu_scale, sigma_mean;
}
parameters {
  real alpha;
  vector[k] beta;
  real<lower=0> nu, sigma;
}
model {
  alpha ~ normal(0, alpha_scale);
  beta ~ normal(beta_loc, beta_scale);
  nu ~ gamma(nu_shape, 1 / nu_scale);
  sigma ~ exponential(1 / sigma_mean);
  y ~ student_t(nu, alpha + X * beta, sigma);
}
