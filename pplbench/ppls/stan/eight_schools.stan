data {
  int<lower=1> n;
  vector[n] y;
  vector<lower=0>[n] sigma;
  real<lower=0> mu_scale, tau_scale;
}
parameters {
  real mu;
  real<lower=0> tau;
  vector[n] z;
}
model {
  mu ~ normal(0, mu_scale);
  tau ~ cauchy(0, tau_scale);
  z ~ std_normal();
  y ~ normal(mu + tau * z, sigma);
}
