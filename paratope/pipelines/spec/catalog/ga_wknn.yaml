summary: k nearest neighbours with evolved feature and rank weights
class: paratope.algorithms.GAWeightedKNN
task: classification
released: {probes: null}
space:
  k: {low: 1, high: 25, log: true}
  generations: {low: 5, high: 60, log: true}
  crossover_fraction: {low: 0.2, high: 1.0}
  mutation_scale: {low: 0.05, high: 1.0, log: true}
portfolio:
  - {k: 20, generations: 9, crossover_fraction: 0.949, mutation_scale: 0.991}
  - {k: 7, generations: 9, crossover_fraction: 0.589, mutation_scale: 0.142}
  - {k: 13, generations: 27, crossover_fraction: 0.734, mutation_scale: 0.682}
  - {k: 3, generations: 55, crossover_fraction: 0.886, mutation_scale: 0.365}
