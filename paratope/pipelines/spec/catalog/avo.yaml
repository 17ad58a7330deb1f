summary: Clustering by three thresholds of agreement, found by a Lamarckian search
class: paratope.algorithms.AVOClustering
task: clustering
space:
  functional: [likelihood, calinski_harabasz, within_distance]
  mating: [inbreeding, outbreeding]
  flips: {low: 1.0, high: 12.0, log: true}
  mutants: {low: 4, high: 32, log: true}
