# See docs/thesis.md.
name: thesis-genres-04
datasets:
  - {source: gtzan, classes: [blues, classical, country, disco]}
algorithms:
  final:
    class: genetic_airs_thesis
    detectors: 0.8
    population_size: 40
    emax: 0.1
    k: 9
    crossover_fraction: 0.8
    elite_count: 3
    init: mean
    selection: stochastic_uniform
    crossover: scattered
    mutation: gaussian
  airs: &airs
    {class: airs, attraction: 0.0, threshold_scalar: 0.2, stimulation_threshold: 0.9, max_cells: 4000,
     metric: euclidean, k: 3, weights: uniform}
  airs-equal-reduction: {<<: *airs, max_cells: 0.8, threshold_scalar: 0.0}
search: {trials: 1}
validation: {folds: 10, repeats: 2}
test: none
ensemble: false
