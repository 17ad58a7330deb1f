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
portfolio:
  - {memory: 0.0684, clones: 20, mutation_scale: 0.0738, attraction: 0.27, generations: 10, k: 12, weights: uniform}
  - {memory: 0.353, clones: 31, mutation_scale: 0.0615, attraction: 0.0152, generations: 8, k: 3, weights: uniform}
  - {memory: 0.317, clones: 42, mutation_scale: 0.159, attraction: 0.173, generations: 2, k: 1, weights: uniform}
