summary: Random detectors that match no normal row
class: paratope.algorithms.NegativeSelection
task: novelty
detectors: other
space:
  detectors: {low: 100, high: 5000, log: true}
  bins: {low: 3, high: 8, when: {matching: [hamming, contiguous]}}
  false_alarms: {low: 0.005, high: 0.4, log: true}
  strays: {low: 0.0, high: 0.15}
