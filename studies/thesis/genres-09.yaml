# See docs/thesis.md.
name: thesis-genres-09
datasets:
  - {source: gtzan, classes: [blues, classical, country, disco, hiphop, jazz, metal, pop, reggae]}
algorithms:
  final:
    class: genetic_airs_thesis
    detectors: 0.9
    population_size: 130
    emax: 0.1
    k: 4
    crossover_fraction: 0.7
    elite_count: 4
    init: mean
    selection: roulette
    crossover: scattered
    mutation: gaussian
  airs: &airs
    {class: airs, attraction: 0.0, threshold_scalar: 0.2, stimulation_threshold: 0.9, max_cells: 4000,
     metric: euclidean, k: 3, weights: uniform}
  airs-equal-reduction: {<<: *airs, max_cells: 0.9, threshold_scalar: 0.0}
search: {trials: 1}
validation: {folds: 10, repeats: 2}
test: none
ensemble: false
