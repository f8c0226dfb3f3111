"""The first and last day of a project or a booking."""

import numpy as np
import pyarrow as pa

from gnnteam.data.tables import Column, Table

START = Column(
    "start", "first day", aliases=("start_date", "from", "from_date", "date_from", "first_day")
)
END = Column(
    "end",
    "last day",
    nullable=True,  # The year 9999 is read as empty.
    aliases=("end_date", "to", "to_date", "date_to", "last_day", "until", "finish", "finish_date"),
)
NO_END = np.datetime64("9999-12-31")


def days_of(table: Table) -> tuple[np.ndarray, np.ndarray]:
    """Each row's first and last day, as ``datetime64[D]``. An empty end is ``NO_END``."""
    starts = table["start"].cast(pa.date32()).to_numpy()
    ends = table["end"].fill_null(str(NO_END)).cast(pa.date32()).to_numpy()
    for row in np.flatnonzero(ends < starts)[:1].tolist():
        table.fail(
            row, f"it ends on {ends[row]}, before its start on {starts[row]}; correct one of them"
        )
    return starts, ends
