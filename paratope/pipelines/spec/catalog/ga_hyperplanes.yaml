summary: Regions cut out by evolved hyperplanes
class: paratope.algorithms.GAHyperplanes
task: classification
detectors: other
released: {sample_size: null}
space:
  hyperplanes: {low: 1, high: 8}
  population_size: {low: 20, high: 100, log: true}
  crossover: [two_point, single_point, scattered]
  crossover_fraction: {low: 0.2, high: 1.0}
  flips: {low: 1.0, high: 10.0, log: true}
portfolio:
  - {hyperplanes: 5, population_size: 64, crossover: scattered, crossover_fraction: 0.815, flips: 8.76}
  - {hyperplanes: 1, population_size: 33, crossover: single_point, crossover_fraction: 0.317, flips: 1.75}
  - {hyperplanes: 7, population_size: 67, crossover: single_point, crossover_fraction: 0.528, flips: 5.42}
  - {hyperplanes: 3, population_size: 26, crossover: single_point, crossover_fraction: 0.629, flips: 2.92}
