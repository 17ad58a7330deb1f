summary: A few detectors and their distance, evolved to tell the classes apart
class: paratope.algorithms.GeneticAIRS
task: classification
released: {shapes: spheres}
space:
  detectors: {low: 0.02, high: 0.3, log: true}
  regularisation: {low: 0.003, high: 1.0, log: true}
  sharpness: {low: 0.7, high: 8.0, log: true}
  screening: {low: 0.0, high: 0.6}
  emax: {low: 0.0, high: 0.12}
  ranking: {low: 0.0, high: 1.0}
