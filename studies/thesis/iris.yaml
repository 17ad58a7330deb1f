# See docs/thesis.md.
name: thesis-iris
datasets: [iris]
algorithms:
  final: &final
    class: genetic_airs_thesis
    detectors: 0.8
    population_size: 160
    emax: 0.04
    k: 5
    crossover_fraction: 1.0
    elite_count: 5
    init: uniform
    selection: roulette
    crossover: scattered
    mutation: adaptive_feasible
  sweep:
    class: genetic_airs_thesis
    population_size: [20, 50, 100, 150, 200]
    emax: [0.0, 0.04, 0.1, 0.16, 0.2, 0.3, 0.5, 1.0]
    k: {low: 1, high: 11, step: 1}
    crossover_fraction: [0.0, 0.2, 0.4, 0.6, 0.8, 0.9, 1.0]
    elite_count: [1, 2, 5, 10]
    init: uniform
    selection: stochastic_uniform
    crossover: scattered
    mutation: adaptive_feasible
  operators:
    <<: *final
    selection: [roulette, stochastic_uniform, remainder, uniform, tournament]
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
    sweep: [{population_size: 150, crossover_fraction: 0.9, k: 4}]
    operators: [{selection: roulette}]
validation: {folds: 10, repeats: 2}
test: none
ensemble: false
