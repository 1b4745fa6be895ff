data {
  int<lower=1> n, k, num_categories;
  matrix[n, k * num_categories] counts;
  array[num_categories] vector[num_categories] a;
}
parameters {
  simplex[num_categories] prev;
  array[k, num_categories] simplex[num_categories] confusion_matrix;
}
model {
  prev ~ dirichlet(rep_vector(1.0 / num_categories, num_categories));
  matrix[k * num_categories, num_categories] by_label;
  for (l in 1:k) {
    confusion_matrix[l] ~ dirichlet(a);
    for (c in 1:num_categories) {
      by_label[(l - 1) * num_categories + 1 : l * num_categories, c] = log(confusion_matrix[l, c]);
    }
  }
  target += sum(log(exp(counts * by_label) * prev));
}
