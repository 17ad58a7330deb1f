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
portfolio:
  - {learning_rate: 0.0415, depth: 4, l2_leaf_reg: 0.414, random_strength: 0.821, rsm: 0.355, one_hot_max_size: 64, border_count: 255}
  - {learning_rate: 0.14, depth: 7, l2_leaf_reg: 0.249, random_strength: 0.346, rsm: 0.831, one_hot_max_size: 16, border_count: 63}
  - {learning_rate: 0.0774, depth: 8, l2_leaf_reg: 5.73, random_strength: 1.94, rsm: 0.406, one_hot_max_size: 16, border_count: 63}
  - {learning_rate: 0.06, depth: 5, l2_leaf_reg: 3.01, random_strength: 1.37, rsm: 0.586, one_hot_max_size: 64, border_count: 255}
