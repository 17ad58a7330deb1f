summary: Random forest (scikit-learn), a baseline
class: sklearn.ensemble.RandomForestClassifier
task: classification
space:
  max_features: [sqrt, log2, 0.3, 0.6]
  min_samples_leaf: {low: 1, high: 10, log: true}
  criterion: [gini, entropy]
portfolio:
  - {max_features: 0.3, min_samples_leaf: 3, criterion: entropy}
  - {max_features: 0.6, min_samples_leaf: 1, criterion: gini}
  - {max_features: 0.3, min_samples_leaf: 2, criterion: entropy}
  - {max_features: log2, min_samples_leaf: 1, criterion: entropy}
