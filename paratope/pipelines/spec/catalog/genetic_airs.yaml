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
