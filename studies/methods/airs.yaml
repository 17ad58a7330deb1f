# Both versions of AIRS, beside k-NN.
name: airs
datasets: [wine, breast_cancer]
algorithms:
  airs2: {class: airs}
  airs1: {class: airs, version: 1}
  knn: {}
search: {trials: 30}
