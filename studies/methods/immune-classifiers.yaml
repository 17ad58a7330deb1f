# CLONALG and an aiNet for each class, beside k-NN.
name: immune-classifiers
task: classification
datasets: [breast_cancer]
algorithms: [clonalg, ainet, knn]
search: {trials: 30}
