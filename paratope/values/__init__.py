"""What a cell means, however it is spelled and whatever holds it. The readers and the estimators share this."""

from paratope.values.cells import TEXT, CellError, Column, arrow_column
from paratope.values.conversion import ColumnType, Notation, convert, type_of
from paratope.values.times import as_numbers

__all__ = ["TEXT", "CellError", "Column", "ColumnType", "Notation", "arrow_column", "as_numbers", "convert", "type_of"]
