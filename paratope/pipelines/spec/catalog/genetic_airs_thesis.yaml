summary: Genetic AIRS as the 2013 thesis has it
class: paratope.algorithms.GeneticAIRS.thesis
task: classification
own_decision: true
prediction_only: [k, weights]
space:
  population_size: {low: 20, high: 200, step: 10}
  elite_count: {low: 1, high: 10}
  k: {low: 1, high: 11}
  emax: {low: 0.0, high: 0.3}
  crossover_fraction: {low: 0.0, high: 1.0}
  init: [mean, uniform]
  selection: [stochastic_uniform, roulette, remainder, uniform, tournament]
  crossover: [scattered, single_point, two_point, intermediate, arithmetic, heuristic]
  mutation: [gaussian, uniform, adaptive_feasible]
  migration_interval: {low: 5, high: 50, when: {islands: {above: 1}}}
  migration_fraction: {low: 0.0, high: 1.0, when: {islands: {above: 1}}}
