data {
  int<lower=1> n, num_states, num_districts_per_state, num_types;
  vector[n] y;
  vector<lower=0>[n] sigma;
  array[n] int<lower=0> state, district, type;
  real<lower=0> dof_baseline, scale_baseline, scale_state, scale_district, scale_type;
}
transformed data {
  array[n] int place, kind; // counted from 1
  for (i in 1:n) {
    place[i] = 1 + state[i] + num_states * district[i];
    kind[i] = 1 + type[i];
  }
}
parameters {
  real beta_baseline;
  real<lower=0> sigma_state, sigma_district, sigma_type;
  vector[num_states] beta_state;
  matrix[num_states, num_districts_per_state] beta_district;
  vector[num_types] beta_type;
}
model {
  beta_baseline ~ student_t(dof_baseline, 0, scale_baseline);
  sigma_state ~ cauchy(0, scale_state);
  sigma_district ~ cauchy(0, scale_district);
  sigma_type ~ cauchy(0, scale_type);
  beta_state ~ normal(0, sigma_state);
  to_vector(beta_district) ~ normal(0, sigma_district);
  beta_type ~ normal(0, sigma_type);
  vector[num_states * num_districts_per_state] by_place
    = to_vector(rep_matrix(beta_baseline + beta_state, num_districts_per_state) + beta_district);
  y ~ normal(by_place[place] + beta_type[kind], sigma);
}
