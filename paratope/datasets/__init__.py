"""Reads users' tables, checks them and keeps them as Parquet."""

from paratope.datasets.schema import Schema, conform, read_for_model, read_table, schema_of
from paratope.datasets.store import Dataset, DatasetStore, default_name
from paratope.datasets.writing import write_table

__all__ = [
    "Dataset",
    "DatasetStore",
    "Schema",
    "conform",
    "default_name",
    "read_for_model",
    "read_table",
    "schema_of",
    "write_table",
]
