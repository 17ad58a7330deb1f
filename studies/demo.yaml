name: demo
datasets: [wine]
algorithms: [genetic_airs, airs, svc]
search: {trials: 20}
validation: {folds: 5}
