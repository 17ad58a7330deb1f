summary: LightGBM, a baseline
class: paratope.algorithms.boosting.LightGBM
task: classification
library: lightgbm
space:
  learning_rate: {low: 0.02, high: 0.12, log: true}
  num_leaves: {low: 3, high: 96, log: true}
  min_child_samples: {low: 2, high: 40, log: true}
  colsample_bytree: {low: 0.2, high: 1.0}
  subsample: {low: 0.5, high: 1.0}
  reg_lambda: {low: 0.02, high: 20.0, log: true}
  extra_trees: [false, true]
  max_bin: [63, 255]
