# GA-WKNN and the GA-Classifier, beside an SVC.
name: genetic-classifiers
datasets: [wine]
algorithms: [ga_wknn, ga_hyperplanes, svc]
search: {trials: 30}
