summary: Evolved detectors of two shapes, spheres and boxes, that vote
class: paratope.algorithms.GeneticAIRS
task: classification
released: {shapes: spheres}
space:
  detectors: {low: 0.02, high: 0.3, log: true}
  regularisation: {low: 0.005, high: 1.0, log: true}
  sharpness: {low: 0.7, high: 10.0, log: true}
  screening: {low: 0.0, high: 0.6}
  emax: {low: 0.0, high: 0.12}
  ranking: {low: 0.0, high: 1.0}
  max_conditions: {low: 1, high: 8, when: {shapes: [both, boxes]}}
  learning_rate: {low: 0.06, high: 0.3, log: true, when: {shapes: [both, boxes]}}
  damping: {low: 0.1, high: 10.0, log: true, when: {shapes: [both, boxes]}}
  condition_cost: {low: 0.0, high: 0.15, when: {shapes: [both, boxes]}}
portfolio:
  - {detectors: 0.172, regularisation: 0.081, sharpness: 5.18, screening: 0.226, emax: 0.0466, ranking: 0.36, max_conditions: 3, learning_rate: 0.108, damping: 2.21, condition_cost: 0.102}
  - {detectors: 0.272, regularisation: 0.309, sharpness: 1.69, screening: 0.109, emax: 0.106, ranking: 0.214, max_conditions: 1, learning_rate: 0.236, damping: 0.204, condition_cost: 0.121}
  - {detectors: 0.0527, regularisation: 0.0431, sharpness: 5.81, screening: 0.0639, emax: 0.0295, ranking: 0.445, max_conditions: 1, learning_rate: 0.185, damping: 1.87, condition_cost: 0.0282}
  - {detectors: 0.0285, regularisation: 0.118, sharpness: 0.803, screening: 0.164, emax: 0.0253, ranking: 0.505, max_conditions: 4, learning_rate: 0.112, damping: 1.45, condition_cost: 0.0634}
