summary: Histogram gradient boosting (scikit-learn), a baseline
class: paratope.algorithms.boosting.GradientBoosting
task: classification
space:
  learning_rate: {low: 0.04, high: 0.2, log: true}
  max_leaf_nodes: {low: 3, high: 48, log: true}
  min_samples_leaf: {low: 2, high: 40, log: true}
  max_features: {low: 0.1, high: 1.0}
  l2_regularization: {low: 0.05, high: 20.0, log: true}
