import pytest

from gnnteam.diversity import read_pool
from gnnteam.errors import ConfigError, DataError

TABLE = """id,year,pos,tags,points,fouls,worth
007,2019,G,Fast;tall,30,0,1
b,2019,G,fast,20,0,2
c,2019,C,,10,0,3
d,2019,C,,,0,
b,2018,G,,99,5,1
"""


@pytest.fixture
def items(tmp_path):
    (tmp_path / "items.csv").write_text(TABLE)
    return tmp_path / "items.csv"


def traits(pool):
    names = pool.trait_vocabulary.names
    return {id_: names(pool.trait_indexes(item)) for item, id_ in enumerate(pool.items.ids)}


def test_tags_are_the_default_and_ignore_case(items):
    pool = read_pool(items, where=["year=2019", "points>=20"])
    assert traits(pool) == {"007": ["fast", "tall"], "b": ["fast"]}


def test_quantiles_are_taken_among_the_kept_rows(items):
    pool = read_pool(items, where=["year != 2018"], high=["points", "fouls"], low=["points"])
    assert traits(pool) == {"007": ["high points"], "b": [], "c": ["low points"], "d": []}


def test_a_column_can_serve_twice(items):
    where = ["year=2019", "worth>1"]
    pool = read_pool(items, where=where, tags=["pos", "tags"], role="pos", relevance="worth")
    assert traits(pool) == {"b": ["pos: G", "tags: fast"], "c": ["pos: C"]}
    assert (pool.roles, pool.relevance.tolist()) == (["G", "C"], [2, 3])


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"where": []}, DataError, "row 6: 'b' is also the id in row 3"),
        ({"where": ["year=1900"]}, DataError, "no row is left"),
        ({"where": ["year>soon"]}, ConfigError, "cannot read --where"),
        ({"high": ["pos"]}, DataError, "row 2"),
        ({"high": ["pionts"]}, DataError, "did you mean 'points'"),
        ({"relevance": "worth"}, DataError, "row 5: 'worth' is empty"),
        ({"quantile": 75}, ConfigError, "between 0 and 1"),
    ],
)
def test_bad_input(items, options, error, message):
    with pytest.raises(error, match=message):
        read_pool(items, **{"where": ["year=2019"]} | options)


def test_a_whole_number_equals_itself_with_a_point(items):
    items.write_text(TABLE.replace("2018", "2018.0"))
    assert read_pool(items, where=["year=2018"]).items.ids == ("b",)
    assert read_pool(items, where=["year!=2018"]).items.ids == ("007", "b", "c", "d")
