"""A digest by which interrupted work recognises its data."""

import hashlib
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from gnnteam.data.teams import Teams

ROWS_AT_ONCE = 2**16


def fingerprint(teams: Teams) -> str:
    """Equal for the same teams and experts in the same order, from whichever kind of file."""
    digest = hashlib.sha256(repr(teams.context).encode())
    for matrix in teams.skills, teams.members:
        for numbers in matrix.indptr, matrix.indices:
            digest.update(numbers.astype("<i8").tobytes())
    vectors = [teams.vectors[node_type] for node_type in sorted(teams.vectors)]
    for table in teams.columns, teams.experts, teams.seats, *vectors:
        for name in sorted(table.column_names):
            if table[name].null_count < len(table):
                digest.update(name.encode())
                for piece in _pieces(table[name]):
                    digest.update(piece)
    if split := teams.published:
        folds = [rows for fold in split.folds.values() for rows in (fold.train, fold.valid)]
        for rows in split.test, *folds:
            digest.update(b"|" + rows.astype("<i8").tobytes())
    return digest.hexdigest()


def _pieces(values: pa.ChunkedArray) -> Iterator[bytes]:
    if pa.types.is_struct(values.type):
        for field in values.flatten():
            yield from _pieces(field)
    elif pa.types.is_nested(values.type):
        yield from _pieces(pc.list_value_length(values))
        yield from _pieces(pc.list_flatten(values))
    elif pa.types.is_floating(values.type):  # Writing out vectors would take long.
        yield values.cast(pa.float32()).fill_null(-0.0).to_numpy().tobytes()
    else:
        for start in range(0, len(values), ROWS_AT_ONCE):
            texts = values[start : start + ROWS_AT_ONCE].cast(pa.large_string()).fill_null("")
            whole = pa.LargeListArray.from_arrays([0, len(texts)], texts.combine_chunks())
            yield b"\0" if start else b""
            yield pc.binary_join(whole, pa.scalar("\0", pa.large_string()))[0].as_buffer()
