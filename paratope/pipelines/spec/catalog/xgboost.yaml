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
