"""The contract and the known answers on a real Spark, reached through Spark Connect."""

import gzip
import hashlib
import random
from functools import reduce

import pyarrow as pa
import pytest

import mutuals
import mutuals.spark
from mutuals.cli.main import run
from mutuals.query.options import RULES, SCORES
from tests.cli.test_known_answers import ties_in_id_order
from tests.contract.oracle import Oracle, Scenario
from tests.contract.scenarios import TEXT_IDS, links_table, random_pairs
from tests.contract.suite import PairsContract, RecommendContract

pytestmark = pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas")


@pytest.fixture(scope="module")
def spark(connect):
    from pyspark.sql import SparkSession

    session = SparkSession.builder.remote(connect).create()
    yield session
    session.stop()


def rows_of(frame):
    return frame.toArrow().to_pylist()


def with_every_rule(links, **options):
    chance = random.Random(links)
    rows = [(a, b, chance.random()) for a, b in random_pairs(chance, TEXT_IDS, 300)]
    people = chance.sample(TEXT_IDS, len(TEXT_IDS))
    rules = {
        "exclude": random_pairs(chance, people, 40),
        "dismissed": random_pairs(chance, people, 90),
        "remove": people[:3],
        "private": people[3:6],
        "hide": people[6:9],
        "only": people[:-4],
        "groups": [(person, group) for person in people for group in chance.sample("abcde", 2)],
        "max_degree": 12 if links == "friends" else 7,
    }
    assert rules.keys() == set(RULES)
    return Scenario(rows, links == "listed", {"links": links}, rules | {"users": people[4:30]} | options)


class TestContract(RecommendContract, PairsContract):
    examples = 10

    @pytest.fixture(autouse=True)
    def session(self, spark):
        self.spark = spark
        yield
        spark.catalog.clearCache()

    def run(self, job, scenario):
        table, reading = links_table(scenario)
        options = dict(scenario.options)
        for name, rule in options.items():
            if isinstance(rule, list) and rule:
                columns = list(zip(*rule, strict=True)) if isinstance(rule[0], tuple) else [rule]
                options[name] = self.spark.createDataFrame(pa.table(columns, ["a", "b"][: len(columns)]))
        return rows_of(job(self.spark.createDataFrame(table), **reading, **options))

    def recommend(self, scenario):
        return self.run(mutuals.spark.recommend, scenario)

    def pairs(self, scenario):
        return self.run(mutuals.spark.pairs, scenario)

    @pytest.mark.parametrize(
        ("score", "links"), list(zip(SCORES, ["friends", "listed", "follows"] * 2, strict=False))
    )
    def test_each_score_under_every_rule(self, score, links):
        scenario = with_every_rule(links, score=score, explain=2, k=3)
        assert self.recommend(scenario) == Oracle(scenario).recommend() != []

    def test_pairs_under_every_rule(self):
        scenario = with_every_rule("friends", score="jaccard", counts=True)
        assert self.pairs(scenario) == Oracle(scenario).pairs() != []


def test_a_wide_frame_gives_the_local_engines_table(spark):
    links = pa.table(
        {
            "note.text": ["x"] * 5,
            "friend_id": pa.array([2, 3, 4, 4, 5], pa.int32()),
            "user_id": pa.array([1, 1, 2, 3, 1], pa.int32()),
            "status": ["accepted"] * 4 + ["pending"],
        }
    )
    blocks = pa.table({"id": [1], "blocked_id": [3], "blocker_id": [2]})
    frame = spark.createDataFrame(links)
    found = mutuals.spark.recommend(frame, where="status=accepted", dismissed=spark.createDataFrame(blocks))
    assert found.toArrow() == mutuals.recommend(links, where="status=accepted", dismissed=blocks)
    with pytest.raises(mutuals.InputError, match="holds 'accepted', 'pending'"):
        mutuals.spark.recommend(frame)


def in_partitions(spark, table):
    """A partition for each row, and an empty one."""
    frames = [spark.createDataFrame(table[row : row + 1]).coalesce(1) for row in range(len(table))]
    return reduce(
        lambda a, b: a.union(b), frames, spark.range(1).where("id < 0").crossJoin(frames[0]).drop("id")
    )


def test_a_status_that_shows_only_in_its_values_stops_the_run(spark):
    links = pa.table(
        {"user_id": [1, 1, 1], "friend_id": [2, 3, 4], "kind": ["Accepted", "accepted", "pending"]}
    )
    frame = in_partitions(spark, links)
    with pytest.raises(mutuals.InputError, match="column 'kind' holds 'accepted', 'pending'"):
        mutuals.spark.pairs(frame)
    assert rows_of(mutuals.spark.pairs(frame, where="kind=accepted")) == [{"user_a": 2, "user_b": 3}]


@pytest.mark.parametrize(
    "columns",
    [
        {"a": [1, 2, 3, 4], "b": ["2,3", "5", "", None]},
        {"a": ["ann", "bob", "cy"], "b": ["bob cy", "di ed", "ann"]},
        {"a": ["007", "7", "x"], "b": [["7", "8", None], ["9"], None]},
        {"a": [1.0, 2.0, 3.0], "b": pa.array([2, 3, 4], pa.int32())},
        {"a": [7, 7, 8], "b": ["007", "8", "9"]},
        {"a": [1], "b": [2]},
    ],
    ids=["lists as text", "lists of names", "arrays", "floats", "mixed", "no suggestion"],
)
def test_all_partitions_are_read_as_one_table(spark, columns):
    links = pa.table(columns)
    assert mutuals.spark.recommend(in_partitions(spark, links)).toArrow() == mutuals.recommend(links)


def test_an_executors_refusal_is_raised_as_it_was(spark):
    links = spark.createDataFrame([(1, 2), (2, None)], "a long, b long")
    with pytest.raises(mutuals.InputError, match=r"^the DataFrame's partition \d, row \d: .*has no id.*'$"):
        mutuals.spark.pairs(links)


def test_sparks_own_failure_is_named_in_one_line(spark):
    with pytest.raises(mutuals.MutualsError, match=r"^Spark failed: \[DIVIDE_BY_ZERO\].*\Z"):
        mutuals.spark.pairs(spark.range(3).selectExpr("id AS a", "id div 0 AS b"))


def test_an_empty_frame_is_refused(spark):
    with pytest.raises(mutuals.InputError, match="holds no links"):
        mutuals.spark.pairs(spark.createDataFrame([], "a string, b long"))


def test_a_spark_that_is_too_old_is_refused(spark, monkeypatch):
    monkeypatch.setattr(spark, "version", "3.5.7-amzn-0")
    with pytest.raises(mutuals.MutualsError, match=r"3\.5\.7-amzn-0 is too old"):
        mutuals.spark.pairs(spark.range(3).selectExpr("id AS a", "id + 1 AS b"))


def test_collations_and_the_sessions_settings_change_no_row(connect):
    from pyspark.sql import SparkSession

    session = SparkSession.builder.remote(connect).create()
    session.conf.set("spark.sql.execution.arrow.maxRecordsPerBatch", 1)
    session.conf.set("spark.sql.ansi.enabled", False)
    for setting in ("execution.arrow.useLargeVarTypes", "caseSensitive"):
        session.conf.set(f"spark.sql.{setting}", True)
    links = pa.table({"a": ["Tom", "tom", "x", "x"], "b": ["x", "y", "y", "z"]})
    frame = session.createDataFrame(links).selectExpr("a COLLATE UTF8_LCASE AS a", "b")
    assert rows_of(mutuals.spark.recommend(frame)) == mutuals.recommend(links).to_pylist()
    session.stop()


def test_long_letters_from_the_partitions_of_a_local_table_stay_apart(spark):
    # Each partition's sample of these ids fills two rows.
    ids = [f"{number:02000}" for number in range(8)]
    links = pa.table({"a": ids[:-1], "b": ids[1:]})
    assert (
        rows_of(mutuals.spark.recommend(spark.createDataFrame(links))) == mutuals.recommend(links).to_pylist()
    )


def test_a_stream_may_outgrow_the_servers_limit_on_a_result(spark, monkeypatch):
    from mutuals.spark import mail

    def write(address, _):
        return ((address, random.Random(10 * address + number).randbytes(2_500_000)) for number in range(4))

    monkeypatch.setattr(mail, "_ROWS_A_QUERY", 8)
    expected = [letter for address in (0, 1) for _, letter in write(address, None)]
    assert list(mail.Post(spark).send("ab").map(write).stream()) == expected


def test_a_second_job_sees_that_its_files_have_changed(spark, tmp_path):
    for last in (3, 4):
        (tmp_path / "links.csv").write_text(f"1,2\n2,{last}\n")
        links = spark.read.csv(str(tmp_path / "links.csv"), "a long, b long")
        assert rows_of(mutuals.spark.pairs(links)) == [{"user_a": 1, "user_b": last}]


@pytest.mark.parametrize(
    ("job", "answer"),
    [("pairs --counts", "lists.listed.counts"), ("recommend -k all", "lists.listed.ranked")],
)
def test_a_classic_job_prints_hadoops_answer(connect, cases, capsysbinary, job, answer):
    arguments = "--format", "hadoop", "--links", "listed", "--engine", "spark", "--master", connect
    assert run([*job.split(), str(cases / "classic/lists.tsv"), *arguments]) == 0
    expected = (cases / "classic" / answer).read_bytes()
    if answer.endswith(".ranked"):
        expected = b"".join(map(ties_in_id_order, expected.splitlines()))
    assert capsysbinary.readouterr().out == expected


@pytest.mark.public_data
def test_livejournal_gives_the_published_answers(connect, public_data, tmp_path):
    def written(job, *options):
        graph, out = public_data / "graphs/soc-LiveJournal1Adj.txt", tmp_path / job
        assert (
            run([job, str(graph), *options, "--engine", "spark", "--master", connect, "-o", f"{out}/"]) == 0
        )
        return b"".join(part.read_bytes() for part in sorted(out.glob("part-*")))

    published = gzip.decompress((public_data / "graphs/soc-LiveJournal1Adj.top10.txt.gz").read_bytes())
    assert written("recommend", "--format", "ids") == published
    pairs = written("pairs", "--format", "hadoop", "--counts", "--threads", "5", "--parts", "2")
    assert (
        hashlib.sha256(pairs).hexdigest()
        == "3569000e9d274b551b0f05de4b6a588e0e2a4a7b9d806164d2c42f9801f224c1"
    )
