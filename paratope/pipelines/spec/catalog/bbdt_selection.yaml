summary: The GA that selects from a matrix of diagnostic tests
class: paratope.algorithms.bbdt.TestSelector
task: selection
detectors: tests
metrics: {features_used: minimize, shared_features: maximize, total_cost: minimize, total_risk: minimize}
space:
  method: genetic
  population_size: {low: 20, high: 200, log: true}
  tournament_size: {low: 2, high: 10}
  crossover: [two_point, single_point, scattered]
  crossover_fraction: {low: 0.5, high: 1.0}
  flips: {low: 0.25, high: 4.0, log: true}
