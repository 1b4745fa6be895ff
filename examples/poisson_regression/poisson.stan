data { int n, k; real scale; matrix[n, k] X; array[n] int y; }
parameters { vector[k] beta; }
model {
  beta ~ normal(0, scale);
  y ~ poisson_log_glm(X, 0, beta);
}
