summary: XGBoost, a baseline
class: paratope.algorithms.boosting.XGBoost
task: classification
library: xgboost
space:
  learning_rate: {low: 0.03, high: 0.15, log: true}
  max_depth: {low: 2, high: 10}
  min_child_weight: {low: 0.1, high: 5.0, log: true}
  colsample_bynode: {low: 0.1, high: 1.0}
  subsample: {low: 0.5, high: 1.0}
  reg_lambda: {low: 0.1, high: 20.0, log: true}
  max_bin: [63, 255]
portfolio:
  - {learning_rate: 0.113, max_depth: 3, min_child_weight: 1.23, colsample_bynode: 0.441, subsample: 0.682, reg_lambda: 0.414, max_bin: 255}
  - {learning_rate: 0.0513, max_depth: 7, min_child_weight: 0.151, colsample_bynode: 0.909, subsample: 0.968, reg_lambda: 13.5, max_bin: 63}
  - {learning_rate: 0.0876, max_depth: 2, min_child_weight: 4.59, colsample_bynode: 0.997, subsample: 0.863, reg_lambda: 0.236, max_bin: 255}
  - {learning_rate: 0.04, max_depth: 8, min_child_weight: 0.289, colsample_bynode: 0.523, subsample: 0.522, reg_lambda: 1.45, max_bin: 63}
