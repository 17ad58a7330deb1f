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
