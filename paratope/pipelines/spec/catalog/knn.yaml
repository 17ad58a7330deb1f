summary: k nearest neighbours (scikit-learn), a baseline
class: sklearn.neighbors.KNeighborsClassifier
task: classification
space:
  n_neighbors: {low: 1, high: 25, log: true}
  weights: [uniform, distance]
  p: [1, 2]
