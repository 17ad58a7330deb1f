# Accuracy against the cost of measuring. A feature that is not named costs 1.
name: bbdt
datasets: [wine]
algorithms:
  bbdt:
    cost: {proline: 20, flavanoids: 10, total_phenols: 10}
search: {trials: 30, objectives: [accuracy, total_cost]}
