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
portfolio:
  - {threshold_scalar: 0.151, attraction: 0.359, stimulation_threshold: 0.901, max_cells: 0.252, metric: euclidean, k: 14, weights: distance}
  - {threshold_scalar: 0.587, attraction: 0.58, stimulation_threshold: 0.934, max_cells: 0.109, metric: euclidean, k: 1, weights: uniform}
  - {threshold_scalar: 0.131, attraction: 0.253, stimulation_threshold: 0.971, max_cells: 0.0635, metric: manhattan, k: 9, weights: distance}
  - {threshold_scalar: 0.0384, attraction: 0.756, stimulation_threshold: 0.852, max_cells: 0.096, metric: manhattan, k: 11, weights: uniform}
