"""A small cohort, and the things a lab does with a server."""

import http.client
import json
from dataclasses import dataclass
from functools import cache
from urllib.parse import urlsplit

from pathtracer_core.data.simulated import simulate_cohort
from pathtracer_core.settings import Settings
from pathtracer_core.worker.process import Worker
from pathtracer_core.workspace.jobs import Score

SETTINGS = Settings(reference="tissue=normal")
HOSTILE = "../<img src=x onerror=alert(1)>=SUM(A1)"


@cache
def files(n_samples=80, n_pathways=6):
    """{role: (name, content)}"""
    cohort = simulate_cohort(n_samples, n_pathways)
    sets = "".join(
        "\t".join([name, found.description, *found.genes]) + "\n" for name, found in cohort.gene_sets.items()
    )
    return {
        "expression": ("matrix.tsv", cohort.expression.to_csv(sep="\t").encode()),
        "gene_sets": ("sets.gmt", sets.encode()),
        "phenotype": ("samples.tsv", cohort.phenotype.to_csv(sep="\t").encode()),
    }


def score_task(workspace, settings=SETTINGS, **sizes):
    keys = {role: workspace.uploads.add(name, role, content).key for role, (name, content) in files(**sizes).items()}
    return Score(**keys, settings=settings)


def drain(workspace):
    worker = Worker(workspace)
    while worker.work_once():
        pass


def finished_run(workspace, name="First"):
    run_id = workspace.submit(score_task(workspace), name)
    drain(workspace)
    assert workspace.entry(run_id).state == "done", workspace.entry(run_id).error
    return run_id


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


def ask(server, path, method="GET", body=None, headers=None, *, strip_prefix=False):
    """One request to the test's own server. Redirects are not followed."""
    if isinstance(body, dict):
        body, headers = json.dumps(body), {"Content-Type": "application/json", **(headers or {})}
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)
    try:
        connection.request(method, ("" if strip_prefix else urlsplit(server.url).path) + path, body, headers or {})
        response = connection.getresponse()
        return Answer(response.status, response.headers, response.read())
    finally:
        connection.close()
