"""What the judge can be asked about a statement. Each answer must fit JSON."""

from collections.abc import Callable, Iterator
from typing import Any

from pyspark.sql import SparkSession


def rows(spark: SparkSession, statement: str) -> list[list[str]]:
    """Run the statement and return its rows as text."""
    result = spark.sql(statement).collect()
    return [["NULL" if value is None else str(value) for value in row] for row in result]


def estimate(spark: SparkSession, query: str) -> dict[str, int | None]:
    """Return the optimizer's estimate for the query, without running it."""
    stats = spark.sql(query)._jdf.queryExecution().optimizedPlan().stats()
    count = stats.rowCount()
    return {
        "bytes": int(stats.sizeInBytes()),
        "rows": int(count.get()) if count.isDefined() else None,
    }


def nodes(plan: Any) -> Iterator[Any]:
    """Yield each node of a physical plan."""
    yield plan
    children = plan.children()
    for i in range(children.size()):
        yield from nodes(children.apply(i))


def broadcast(spark: SparkSession, query: str) -> int:
    """Build the query's one broadcast and return its dataSize metric."""
    spark.conf.set("spark.sql.adaptive.enabled", "false")
    plan = spark.sql(query)._jdf.queryExecution().executedPlan()
    exchanges = [node for node in nodes(plan) if node.nodeName() == "BroadcastExchange"]
    if len(exchanges) != 1:
        raise ValueError(f"{len(exchanges)} broadcasts, not one, in\n{plan.toString()}")
    relation = exchanges[0].executeBroadcast()
    size = int(exchanges[0].metrics().apply("dataSize").value())
    relation.destroy()
    return size


QUESTIONS: dict[str, Callable[[SparkSession, str], object]] = {
    "rows": rows,
    "estimate": estimate,
    "broadcast": broadcast,
}
