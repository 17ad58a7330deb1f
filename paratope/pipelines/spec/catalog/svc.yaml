summary: Support vector classifier with an RBF kernel (scikit-learn), a baseline
class: sklearn.svm.SVC
task: classification
space:
  C: {low: 0.01, high: 1000.0, log: true}
  gamma: {low: 0.0001, high: 1.0, log: true}
portfolio:
  - {C: 334.0, gamma: 0.013}
  - {C: 9.98, gamma: 0.1}
  - {C: 40.7, gamma: 0.000269}
  - {C: 5.95, gamma: 0.0244}
