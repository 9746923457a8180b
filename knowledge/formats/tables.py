"""Tables, which become datasets."""

from typing import TYPE_CHECKING

from knowledge.formats import Format, Loaded

if TYPE_CHECKING:
    from knowledge.models import Revision


def load(revision: "Revision") -> Loaded:
    from knowledge.datasets import snapshots  # It needs Django, which parsers go without.

    return snapshots.load(revision)


_EXTENSIONS = ("csv", "tsv", "xlsx", "xlsm", "xls", "ods", "jsonl", "ndjson", "parquet")
FORMAT = Format(_EXTENSIONS, kind="dataset", load=load)
