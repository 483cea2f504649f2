# How much does a new person's own data help? Their first minutes of each condition join the
# training set. Every point of the sweep scores the same later windows, which overlap none of those.
dataset: swell
models:
  knn: {type: knn, features: [MEAN_RR, MEDIAN_RR, HR]}
splits:
  calibrated: {type: personalised, reserve: 10}
sweep:
  splits.calibrated.minutes: [0, 1, 2, 5, 10]
metrics: [accuracy, f1, mcc]
