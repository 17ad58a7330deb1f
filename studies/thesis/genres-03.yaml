# See docs/thesis.md.
name: thesis-genres-03
datasets:
  - {source: gtzan, classes: [blues, classical, country]}
algorithms:
  final: &final
    class: genetic_airs_thesis
    detectors: 0.8
    population_size: 80
    emax: 0.3
    k: 9
    crossover_fraction: 0.3
    elite_count: 5
    init: mean
    selection: stochastic_uniform
    crossover: scattered
    mutation: gaussian
  sweep:
    class: genetic_airs_thesis
    population_size: [20, 50, 100, 150, 200]
    emax: [0.0, 0.04, 0.1, 0.16, 0.2, 0.3, 0.5, 1.0]
    k: {low: 1, high: 11, step: 1}
    crossover_fraction: [0.0, 0.2, 0.4, 0.6, 0.8, 0.9, 1.0]
    elite_count: [1, 2, 5, 10]
    init: mean
    selection: stochastic_uniform
    crossover: scattered
    mutation: gaussian
  operators:
    <<: *final
    selection: [stochastic_uniform, roulette, remainder, uniform, tournament]
    crossover: [scattered, single_point, two_point, intermediate, arithmetic, heuristic]
  airs: &airs
    {class: airs, attraction: 0.0, threshold_scalar: 0.2, stimulation_threshold: 0.9, max_cells: 4000,
     metric: euclidean, k: 3, weights: uniform}
  airs-equal-reduction: {<<: *airs, max_cells: 0.8, threshold_scalar: 0.0}
search:
  ties: earliest
  sampler: one_at_a_time
  carry: true
  queue:
    sweep: [{elite_count: 5, crossover_fraction: 1.0}]
    operators: [{selection: stochastic_uniform}]
validation: {folds: 10, repeats: 2}
test: none
ensemble: false
