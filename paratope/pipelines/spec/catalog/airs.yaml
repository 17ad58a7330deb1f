summary: The artificial immune recognition system
class: paratope.algorithms.AIRS
task: classification
prediction_only: [k, weights]
space:
  threshold_scalar: {low: 0.0, high: 0.6}
  attraction: {low: 0.0, high: 0.9}
  stimulation_threshold: {low: 0.7, high: 0.99}
  max_cells: {low: 0.05, high: 1.0, log: true}
  metric: [euclidean, manhattan]
  k: {low: 1, high: 25, log: true}
  weights: [uniform, distance]
