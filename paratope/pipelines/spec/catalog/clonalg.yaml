summary: Clonal selection
class: paratope.algorithms.Clonalg
task: classification
prediction_only: [k, weights]
space:
  memory: {low: 0.02, high: 0.8, log: true}
  clones: {low: 5, high: 50, log: true}
  mutation_scale: {low: 0.05, high: 2.0, log: true}
  attraction: {low: 0.0, high: 0.3}
  generations: {low: 1, high: 10}
  k: {low: 1, high: 15, log: true}
  weights: [uniform, distance]
