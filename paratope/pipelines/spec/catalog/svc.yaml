summary: Support vector classifier with an RBF kernel (scikit-learn), a baseline
class: sklearn.svm.SVC
task: classification
space:
  C: {low: 0.01, high: 1000.0, log: true}
  gamma: {low: 0.0001, high: 1.0, log: true}
