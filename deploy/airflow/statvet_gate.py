"""An Airflow 3 DAG that lets a job read a table only once its statistics are good.

It needs a connection named "statvet": its host, port and schema (http or https) are the daemon's,
and its password is the daemon's token.
"""

# Airflow is not installed beside the linters.
# mypy: disable-error-code="import-not-found,untyped-decorator"

import json
from datetime import timedelta
from http import HTTPStatus
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, Connection, task
from airflow.sdk.exceptions import AirflowFailException

WAIT_SECONDS = 3600
AUDIT_SECONDS = 1800


def refresh(table: str) -> Any:
    """Have the daemon audit the table, fix it and wait. Return its scorecard and its job."""
    daemon = Connection.get("statvet")
    request = Request(
        f"{daemon.schema or 'http'}://{daemon.host}:{daemon.port or 8080}/api/v1/refresh",
        data=json.dumps({"table": table, "wait_seconds": WAIT_SECONDS}).encode(),
        headers={"Content-Type": "application/json"},
    )
    if daemon.password:
        request.add_unredirected_header("Authorization", f"Bearer {daemon.password}")
    try:
        with urlopen(request, timeout=WAIT_SECONDS + AUDIT_SECONDS) as response:
            return json.load(response)
    except HTTPError as error:
        message = f"statvet answered {error.code}: {error.read().decode(errors='replace')}"
        if error.code >= HTTPStatus.INTERNAL_SERVER_ERROR or error.code == HTTPStatus.TOO_MANY_REQUESTS:
            raise RuntimeError(message) from error
        raise AirflowFailException(message) from error


@task(retries=3, retry_delay=timedelta(minutes=2))
def gate(table: str, fail_under: int) -> int:
    """Fail for good on a low score. An outage, or a table that cannot be read, is tried again."""
    outcome = refresh(table)
    card, job = outcome["table"], outcome["job"]
    if card["status"] == "failed" or card.get("faulted"):
        raise RuntimeError(f"{table} could not be audited: {card.get('reason')}")
    if card["score"] is None:
        raise AirflowFailException(f"{table} has no score: {card.get('reason')}")
    if card["score"] < fail_under:
        causes = [finding["message"] for finding in card["findings"]]
        if job:
            causes.append(f"Job {job['id']} is {job['state']}: {job.get('reason', '')}")
        raise AirflowFailException(f"{table} scores {card['score']}, under {fail_under}. " + " ".join(causes))
    return int(card["score"])


with DAG("statvet_gate", schedule=None, params={"table": "sales.orders"}):
    # Put your own tasks in place of the two empty ones.
    EmptyOperator(task_id="load") >> gate("{{ params.table }}", fail_under=90) >> EmptyOperator(task_id="report")
