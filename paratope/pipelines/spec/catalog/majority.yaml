summary: Always the largest class, the baseline that any other must beat
class: sklearn.dummy.DummyClassifier
task: classification
own_decision: true
