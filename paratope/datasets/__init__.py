"""Reads users' tables, checks them and keeps them as Parquet."""

from paratope.datasets.dataset import Dataset, load_stored
from paratope.datasets.formats import read_table
from paratope.datasets.new_rows import conform, read_for_model
from paratope.datasets.schema import Schema, schema_of
from paratope.datasets.store import DatasetStore, default_name
from paratope.datasets.writing import table_writer, write_table

__all__ = [
    "Dataset",
    "DatasetStore",
    "Schema",
    "conform",
    "default_name",
    "load_stored",
    "read_for_model",
    "read_table",
    "schema_of",
    "table_writer",
    "write_table",
]
