"""Run Spark applications that write event logs, and report what Spark says of each query.

Usage: explain_spark.py JOB. JOB is a JSON file with a list of applications, each
{"conf": {...}, "steps": [{"name", "sql", "conf", "explain", "run"}]}. They run in
turn in one JVM. The answer, on stdout, has each application's id and, for each
step, its plan in every mode and the join nodes that Spark's own objects hold.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pyspark.sql import SparkSession

MODES = ("simple", "extended", "cost", "formatted")
JOINS = (
    "BroadcastHashJoin",
    "ShuffledHashJoin",
    "SortMergeJoin",
    "BroadcastNestedLoopJoin",
    "CartesianProduct",
)


def items(sequence: Any) -> list[Any]:
    """Turn a Scala Seq into a list."""
    return [sequence.apply(i) for i in range(sequence.size())]


def joins(plan: Any, seen: set[str]) -> Iterator[str]:
    """Yield the strategy of each join. A subquery that two nodes share counts once."""
    kind = plan.getClass().getSimpleName().removesuffix("Exec")
    if kind in JOINS:
        yield kind
    if kind == "AdaptiveSparkPlan":
        children = [plan.executedPlan()]
    elif kind.endswith("QueryStage"):
        children = [plan.plan()]
    elif kind == "InMemoryTableScan":
        children = [plan.relation().cachedPlan()]
    else:
        children = items(plan.children())
    for subquery in items(plan.subqueries()):
        if subquery.nodeName() != "ReusedSubquery" and subquery.name() not in seen:
            seen.add(subquery.name())
            children.append(subquery)
    for child in children:
        yield from joins(child, seen)


def describe(spark: Any, execution: Any, modes: tuple[str, ...]) -> dict[str, Any]:
    """Return a query's plan as it stands, as text and as a list of joins."""
    mode = spark._jvm.org.apache.spark.sql.execution.ExplainMode
    return {
        "joins": list(joins(execution.executedPlan(), set())),
        "text": {name: execution.explainString(mode.fromString(name)) for name in modes},
    }


def run_step(spark: Any, step: dict[str, Any]) -> dict[str, Any]:
    """Plan one statement, and run it if asked to. Commands run when they are planned."""
    conf = step.get("conf") or {}
    for key, value in conf.items():
        spark.conf.set(key, value)
    spark.sparkContext.setJobDescription(step.get("name"))
    frame = spark.sql(step["sql"])
    execution = frame._jdf.queryExecution()
    answer: dict[str, Any] = {"name": step.get("name")}
    modes = MODES if step.get("explain") else ()
    if modes:
        answer["planned"] = describe(spark, execution, modes)
    if step.get("run"):
        frame.collect()
        answer["ran"] = describe(spark, execution, modes)
    for key in conf:
        spark.conf.unset(key)
    return answer


def run_application(application: dict[str, Any]) -> dict[str, Any]:
    """Start Spark, take the steps and stop it, which completes the event log."""
    spark = SparkSession.builder.config(map=application["conf"]).getOrCreate()
    try:
        steps = [run_step(spark, step) for step in application["steps"]]
        return {"id": spark.sparkContext.applicationId, "steps": steps}
    finally:
        spark.stop()


if __name__ == "__main__":
    job = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    json.dump([run_application(application) for application in job], sys.stdout)
