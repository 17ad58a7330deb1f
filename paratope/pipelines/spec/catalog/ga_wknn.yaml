summary: k nearest neighbours with evolved feature and rank weights
class: paratope.algorithms.GAWeightedKNN
task: classification
released: {probes: null}
space:
  k: {low: 1, high: 25, log: true}
  generations: {low: 5, high: 60, log: true}
  crossover_fraction: {low: 0.2, high: 1.0}
  mutation_scale: {low: 0.05, high: 1.0, log: true}
