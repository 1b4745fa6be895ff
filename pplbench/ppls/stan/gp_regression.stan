data {
  int<lower=1> n, d;
  array[n] vector[d] x;
  vector[n] y;
  real alpha_loc, rho_loc, sigma_loc;
  real<lower=0> alpha_scale, rho_scale, sigma_scale;
}
parameters {
  real<lower=0> alpha, rho, sigma;
}
model {
  alpha ~ lognormal(alpha_loc, alpha_scale);
  rho ~ lognormal(rho_loc, rho_scale);
  sigma ~ lognormal(sigma_loc, sigma_scale);
  matrix[n, n] covariance = add_diag(gp_exp_quad_cov(x, alpha, rho), square(sigma));
  y ~ multi_normal_cholesky(rep_vector(0, n), cholesky_decompose(covariance));
}
