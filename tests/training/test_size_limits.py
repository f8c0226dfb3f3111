import pyarrow as pa
import pytest

import gnnteam
from gnnteam.errors import DataError


def test_data_beyond_the_memory_is_refused_before_anything_is_written(cli, tmp_path):
    result = cli("train", "--data", "synthetic", "--set", "memory_gib=0.1", "--out", tmp_path / "r")
    assert result.exit_code == 1
    assert "takes about 0.6 GiB, and there are 0.1" in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("column", ["skills", "members"])
def test_a_team_past_the_limit_is_named(column, train_quickly):
    rows = {"id": ["a", "b"], "skills": [["s"], ["s"]], "members": [["x"], ["y"]]}
    rows[column][1] = list(map(str, range(10_001)))
    with pytest.raises(DataError, match=f"team 'b' has 10,001 {column}, and the limit is"):
        train_quickly("knn", gnnteam.Teams.from_tables(pa.table(rows)))
