summary: k-means (scikit-learn), a baseline
class: sklearn.cluster.KMeans
task: clustering
space:
  n_clusters: {low: 2, high: 20}
  n_init: 4
