// All clinics share one rate of recovery.
data {
  int<lower=1> N;
  array[N] int<lower=0> patients;
  array[N] int<lower=0> recovered;
}
parameters {
  real<lower=0, upper=1> rate;
}
model {
  rate ~ beta(1, 1);
  recovered ~ binomial(patients, rate);
}
