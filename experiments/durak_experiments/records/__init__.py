"""Games on disk: JSON Lines, one game to a line, plain or gzipped. `__all__` is public."""

from durak_experiments.records.arrays import export_arrays, to_arrays
from durak_experiments.records.reading import read_records
from durak_experiments.records.record import Record, RecordError, RecordWarning
from durak_experiments.records.starts import read_starts
from durak_experiments.records.writing import write_records

__all__ = [
    "Record",
    "RecordError",
    "RecordWarning",
    "export_arrays",
    "read_records",
    "read_starts",
    "to_arrays",
    "write_records",
]
