summary: Logistic regression (scikit-learn), a baseline
class: sklearn.linear_model.LogisticRegression
task: classification
space:
  C: {low: 0.003, high: 100.0, log: true}
  max_iter: 300
portfolio:
  - {C: 0.0148}
  - {C: 0.214}
  - {C: 0.00414}
