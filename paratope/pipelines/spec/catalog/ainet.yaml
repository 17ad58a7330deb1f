summary: The immune network
class: paratope.algorithms.AiNet
task: clustering
space:
  suppression: {low: 0.5, high: 4.0, log: true}
  pruning: {low: 0.5, high: 4.0, log: true}
  inconsistency: {low: 0.0, high: 6.0}
  least_cluster: {low: 0.01, high: 0.2, log: true}
---
summary: An immune network for each class
class: paratope.algorithms.AiNetClassifier
task: classification
prediction_only: [k, weights]
space:
  suppression: {low: 0.3, high: 3.0, log: true}
  pruning: {low: 0.3, high: 3.0, log: true}
  k: {low: 1, high: 15, log: true}
  weights: [uniform, distance]
portfolio:
  - {suppression: 0.771, pruning: 2.76, k: 10, weights: distance}
  - {suppression: 0.411, pruning: 0.68, k: 13, weights: uniform}
  - {suppression: 0.605, pruning: 0.889, k: 4, weights: distance}
