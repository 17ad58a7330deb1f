summary: k nearest neighbours (scikit-learn), a baseline
class: sklearn.neighbors.KNeighborsClassifier
task: classification
space:
  n_neighbors: {low: 1, high: 25, log: true}
  weights: [uniform, distance]
  p: [1, 2]
portfolio:
  - {n_neighbors: 18, weights: distance, p: 1}
  - {n_neighbors: 4, weights: distance, p: 1}
  - {n_neighbors: 8, weights: distance, p: 2}
  - {n_neighbors: 21, weights: uniform, p: 2}
