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
portfolio:
  - {learning_rate: 0.101, num_leaves: 4, min_child_samples: 2, colsample_bytree: 0.324, subsample: 0.822, reg_lambda: 0.472, extra_trees: true, max_bin: 63}
  - {learning_rate: 0.0752, num_leaves: 20, min_child_samples: 9, colsample_bytree: 0.81, subsample: 0.883, reg_lambda: 0.0385, extra_trees: false, max_bin: 63}
  - {learning_rate: 0.0572, num_leaves: 62, min_child_samples: 2, colsample_bytree: 0.689, subsample: 0.611, reg_lambda: 0.359, extra_trees: false, max_bin: 255}
  - {learning_rate: 0.117, num_leaves: 32, min_child_samples: 18, colsample_bytree: 0.499, subsample: 0.713, reg_lambda: 0.125, extra_trees: false, max_bin: 63}
