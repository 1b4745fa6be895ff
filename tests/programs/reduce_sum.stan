// The parameters of eight_schools, and a sum that is long enough to keep several threads busy.
functions {
  real partial(array[] real x, int start, int end, real mu) {
    real total = 0;
    for (value in x) total += normal_lpdf(value | mu, 100);
    return total;
  }
}
data { int n; }
transformed data { array[20000] real x = linspaced_array(20000, -1, 1); }
parameters { real mu; real<lower=0> tau; vector[n] z; }
model {
  tau ~ lognormal(0, 1);
  z ~ std_normal();
  target += reduce_sum(partial, x, 100, mu);
}
