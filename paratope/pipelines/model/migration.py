"""Reading the model folder of version 1, which named classes by their place in the code of Paratope 0.1.0."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from paratope.pipelines.model.abilities import HasClasses
from paratope.pipelines.model.member import Classes, Member
from paratope.pipelines.model.plain_state import Decoder

_NAMES = {
    "ainet.estimator:AiNet": "ainet",
    "ainet.estimator:AiNetClassifier": "ainet_classifier",
    "airs.estimator:AIRS": "airs",
    "avo.estimator:AVOClustering": "avo",
    "bbdt.classifier:BBDT": "bbdt",
    "bbdt.selection:SelectedTests": "bbdt_selected_tests",
    "bbdt.voting:Voters": "bbdt_voters",
    "clonalg.estimator:Clonalg": "clonalg",
    "ga_hyperplanes.estimator:GAHyperplanes": "ga_hyperplanes",
    "ga_wknn.estimator:GAWeightedKNN": "ga_wknn",
    "genetic_airs.discriminative:Design": "genetic_airs_design",
    "genetic_airs.estimator:GeneticAIRS": "genetic_airs",
    "genetic_airs.frame:Frame": "genetic_airs_frame",
    "genetic_airs.repertoire:Repertoire": "genetic_airs_repertoire",
    "genetic_airs.repertoire:Traits": "genetic_airs_traits",
    "negative_selection.estimator:NegativeSelection": "negative_selection",
    "negative_selection.matching:Spheres": "negative_selection_spheres",
    "negative_selection.matching:Strings": "negative_selection_strings",
    "shared.columns:Columns": "columns",
    "shared.preprocessing:Preprocessor": "preprocessor",
}


def read_version_1(record: dict[str, Any], files: Mapping[str, bytes]) -> tuple[str, dict[str, Any], Member]:
    """The task, the schema and the only member. A classifier without probabilities of its own stays without."""
    decoder = Decoder(files)
    estimator = decoder.decode(_renamed(record.get("estimator", {"skops": "estimator.skops"})))
    preprocessor = decoder.decode(_renamed(record.get("preprocessor")))
    task, classes = _task(estimator), None
    if isinstance(estimator, HasClasses):
        classes = Classes(np.sort(estimator.classes_), np.asarray(estimator.classes_))
    return task, record["schema"], Member(estimator, preprocessor, classes=classes, sharpness=None)


def _task(estimator: Any) -> str:
    from sklearn.base import ClusterMixin, OutlierMixin

    if isinstance(estimator, ClusterMixin):
        return "clustering"
    return "novelty" if isinstance(estimator, OutlierMixin) else "classification"


def _renamed(encoded: Any) -> Any:
    match encoded:
        case {"instance": [path, fields]}:
            name = _NAMES.get(path.removeprefix("paratope.algorithms."), path)
            return {"instance": name, "fields": {field: _renamed(value) for field, value in fields.items()}}
        case dict():
            return {kind: _renamed(content) for kind, content in encoded.items()}
        case list():
            return [_renamed(item) for item in encoded]
    return encoded
