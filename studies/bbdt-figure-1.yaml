# Figure 1 of Yankovskaya and Tsoy: the mean best fitness of their GA, choosing 300 tests from random matrices.
# The paper has 100 runs to a cell: --set validation.repeats=100. Each trial's `fitness` is one cell.
name: bbdt-figure-1
datasets:
  - random-tests:1000x50
  - random-tests:1000x100
  - random-tests:1000x200
  - random-tests:1000x300
  - random-tests:1000x400
  - random-tests:1000x500
  - random-tests:2000x500
algorithms:
  bbdt_selection:
    population_size: [20, 50, 100, 200]
    n_select: 300
    coefficient_seed: 0
    tournament_size: 6
    crossover: two_point
    crossover_fraction: 0.9
    flips: 1.0
search: {sampler: grid}
validation: {repeats: 20}
