summary: A vote of irredundant diagnostic tests
class: paratope.algorithms.BBDT
task: classification
detectors: tests
metrics: {features_used: minimize, total_cost: minimize, total_risk: minimize}
space:
  tolerance: {low: 0.05, high: 1.5, log: true}
  n_tests: {low: 1, high: 150, log: true}
  priorities: [[40, 30, 15, 10, 5], [10, 10, 60, 10, 10], [10, 30, 10, 40, 10]]
  missing: [ignore, value]
  method: [auto, genetic]
  population_size: {low: 20, high: 100, log: true, when: {method: [genetic]}}
  flips: {low: 0.5, high: 4.0, log: true, when: {method: [genetic]}}
portfolio:
  - {tolerance: 0.202, n_tests: 123, priorities: [10, 30, 10, 40, 10], missing: value, method: auto}
  - {tolerance: 0.092, n_tests: 35, priorities: [40, 30, 15, 10, 5], missing: ignore, method: auto}
  - {tolerance: 0.638, n_tests: 99, priorities: [40, 30, 15, 10, 5], missing: value, method: auto}
