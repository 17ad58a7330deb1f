# Negative selection learns the benign cases, and should flag the others.
name: novelty
datasets:
  - {source: breast_cancer, normal: benign}
algorithms: [negative_selection]
search: {trials: 30}
