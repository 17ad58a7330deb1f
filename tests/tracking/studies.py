"""Made-up studies, written straight into a store."""

import io
import json
import random
import time
import uuid
from dataclasses import replace

import pandas as pd

from paratope.records import Confusion, DataRecord, Evidence, Finalist, SearchRecord, StudyRecord, Trial, Winner

HOSTILE_CLASSES = ["<script>alert(1)</script>", "=1+1", "a(b)", "a[b]", "../..", "", "ñ\x01\n", "x" * 300, "x" * 301]
FOLDS = 10
FOLD_METRICS = ("accuracy", "balanced_accuracy", "macro_f1", "kappa", "detectors", "fit_seconds")
DETECTORS = pd.DataFrame({"width": [1.5, 2.5], "label": ["a", "b"]})
DETECTORS.to_parquet(_file := io.BytesIO())


class MadeUpStudy:
    def __init__(self, store, classes=("a", "b", "c"), objectives=None, dataset="wine", outer_folds=0):
        self.store, self.name, self.classes = store, store.folder.name, list(classes)
        self.objectives = objectives or {"accuracy": "maximize"}
        data = DataRecord(
            file="wine.parquet",
            fingerprint="f" * 64,
            target="kind",
            features=["width"],
            rows=178,
            classes=self.classes,
            notes=[],
        )
        record = StudyRecord(
            name=self.name,
            uid=uuid.uuid4().hex if store.is_empty else store.study().uid,
            task="classification",
            objectives=self.objectives,
            spec={"algorithms": {"airs": {"rate": {"low": 0, "high": 1}, "k": [1, 3, 5], "init": "mean"}}},
            datasets={dataset: data},
            versions={"paratope": "0.1.0"},
        )
        self.searches = [
            SearchRecord(id=position, dataset=dataset, algorithm="airs", outer_fold=fold, planned=1)
            for position, fold in enumerate([None, *range(outer_folds)])
        ]
        store.describe(record, self.searches)

    def add(self, count=1, search=0, score=None, **changes):
        for _ in range(count):
            number = self.store.next_number(search)
            draw = random.Random(number)
            folds = {name: [draw.uniform(0.5, 0.9) for _ in range(FOLDS)] for name in FOLD_METRICS}
            folds["accuracy"] = [score] * FOLDS if score else folds["accuracy"]
            metrics = {name: round(sum(values) / FOLDS, 14) for name, values in folds.items()}
            metrics |= {
                f"{kind}.{name}": draw.random() for kind in ("recall", "precision", "f1") for name in self.classes
            }
            fields = {
                "params": {"rate": draw.random(), "k": draw.choice([1, 3, 5]), "init": "mean"},
                "state": "complete",
                "metrics": metrics,
                "losses": [metrics[name] * (-1 if way == "maximize" else 1) for name, way in self.objectives.items()],
            }
            trial = Trial(
                search=search, number=number, started=time.time() - 1, finished=time.time(), **fields | changes
            )
            has_evidence = trial.state != "failed" and trial.duplicate_of is None
            self.store.add_trial(trial, self._evidence(folds) if has_evidence else None)
        return self

    def decide(self, evidence=None, others=(), **changes):
        """`changes` are to the winner, and `evidence` to what stands behind it. `others` are further winners."""
        winner = self.winner(**changes)
        tested = replace(self._evidence({}), **evidence or {})
        files = {} if winner.problem else {"model.json": json.dumps({"trial": winner.trial}).encode()}
        self.store.set_winners([Finalist(one, tested, None, files) for one in (winner, *others)])
        return winner

    def winner(self, **changes):
        standing = self.store.standing(self.searches[0])
        winner = Winner(
            search=0,
            trial=standing.best.number,
            trials_seen=standing.finished,
            params=standing.best.params,
            search_score=standing.best.metrics["accuracy"],
            test_score=0.625,
            test_interval=[0.5, 0.75],
            test_metrics={"accuracy": 0.625},
        )
        return replace(winner, **changes)

    def change_search(self, **changes):
        self.searches[0] = replace(self.searches[0], **changes)
        self.store.describe(self.store.study(), self.searches)
        return self

    def change_data(self, **changes):
        study = self.store.study()
        datasets = {name: replace(data, **changes) for name, data in study.datasets.items()}
        self.store.describe(replace(study, datasets=datasets), self.searches)
        return self

    def _evidence(self, folds):
        size = range(len(self.classes))
        confusion = Confusion(self.classes, self.classes, [[50 if i == j else i + j for j in size] for i in size])
        return Evidence(
            fold_metrics=folds,
            confusion=confusion,
            predictions=b"",
            detectors=_file.getvalue(),
            description={"seed": 0},
        )
