summary: CatBoost, a baseline
class: paratope.algorithms.boosting.CatBoost
task: classification
library: catboost
space:
  learning_rate: {low: 0.04, high: 0.2, log: true}
  depth: {low: 3, high: 8}
  l2_leaf_reg: {low: 0.2, high: 10.0, log: true}
  random_strength: {low: 0.3, high: 5.0, log: true}
  rsm: {low: 0.2, high: 1.0}
  one_hot_max_size: [4, 16, 64]
  border_count: [63, 255]
