"""Ten people browse a TCGA-BRCA run on loopback while one job runs and five wait; then 1,500 pathway views.

Each person opens a page, looks at it for one to three seconds, and moves on, making the requests that a browser would.
"""

import json
import random
import re
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlencode
from urllib.request import Request, urlopen

import numpy as np
import psutil

import pathtracer_core as core
from benchmarks.common import GENE_SETS, SERVER_ENVIRONMENT, cohort_files
from pathtracer_core.runs.run import Run
from pathtracer_core.workspace.jobs import Derive
from tests.serving import BEARER, serving, wait_for

_PEOPLE, _JOBS, _SECONDS, _VIEWS = 10, 6, 60, 1_500
#: As often as they are visited.
_PAGES = ("pathway",) * 4 + ("pathways", "loops", "heatmap", "survival", "outcomes", "samples")
#: What a browser keeps open to one host.
_CONNECTIONS = 6


@dataclass
class Person:
    url: str
    run: Run
    seconds: list[float] = field(default_factory=list)

    def call(self, outputs: list[tuple[Any, str]], source: Any, value: dict[str, str]) -> str:
        """One callback's answer."""

        def key(component: Any) -> str:
            matched = component if isinstance(component, str) else {**component, "panel": ["MATCH"]}
            return matched if isinstance(matched, str) else json.dumps(matched, separators=(",", ":"))

        body = {
            "output": "..{}..".format("...".join(f"{key(component)}.{name}" for component, name in outputs)),
            "outputs": [{"id": component, "property": name} for component, name in outputs],
            "inputs": [{"id": source, "property": "data", "value": value}],
            "changedPropIds": [],
        }
        request = Request(
            f"{self.url}/_dash-update-component",
            json.dumps(body).encode(),
            BEARER | {"Content-Type": "application/json"},
        )
        start = time.perf_counter()
        with urlopen(request) as response:
            answer = response.read().decode()
        self.seconds.append(time.perf_counter() - start)
        assert "notice-fault" not in answer, answer
        return answer

    def fill(self, panel: str, query: str) -> str:
        result, body, request = ({"panel": panel, "part": part} for part in ("result", "body", "request"))
        return self.call([(result, "data"), (body, "children")], request, {"run": "brca", "query": query})

    def visit(self, page: str, pathway: str) -> None:
        query = urlencode({"name": pathway})
        address = {"path": f"/runs/brca/{page}", "query": query}
        answers = [self.call([("content", "children"), ("title", "data")], "address", address)]
        shown: dict[str, str] = {}
        with ThreadPoolExecutor(_CONNECTIONS) as connections:
            while panels := re.findall(r'"data-panel":\s*"([^"]+)"', "".join(answers)):  # a panel may bring more
                answers = list(connections.map(lambda panel: self.fill(panel, query), panels))
                shown |= dict(zip(panels, answers, strict=True))
        if page == "pathway":
            row = self.run.pathways.loc[pathway]
            expected = f"{row['auc']:.3f}", f"{row['n_genes']:,} of {row['set_size']:,}"
            assert all(f'"{text}"' in shown["pathway-facts"] for text in expected)

    def browse(self, seed: int) -> None:
        chance, end = random.Random(seed), time.monotonic() + _SECONDS
        while time.monotonic() < end:
            time.sleep(chance.uniform(1, 3))
            self.visit(chance.choice(_PAGES), chance.choice(self.run.pathways.index))


def under_load(server: Any, run: Run) -> None:
    slow = replace(run.settings, method="pathifier", stabilise=True, components=None)
    jobs = [server.workspace.submit(Derive("brca", replace(slow, seed=seed)), f"Job {seed}") for seed in range(_JOBS)]
    wait_for(lambda: server.workspace.entry(jobs[0]).state == "running")
    people = [Person(server.url, run) for _ in range(_PEOPLE)]
    with ThreadPoolExecutor(_PEOPLE) as pool:
        list(pool.map(Person.browse, people, range(_PEOPLE)))
    assert [server.workspace.entry(job).state for job in jobs] == ["running"] + ["queued"] * (_JOBS - 1)
    for job in reversed(jobs):
        server.workspace.cancel(job)
    seconds = np.concatenate([person.seconds for person in people])
    print(
        f"{len(seconds):,} callbacks, none failed or mixed up: median {np.median(seconds):.2f} s, 95% within "
        f"{np.quantile(seconds, 0.95):.2f} s (target 1), slowest {seconds.max():.2f} s",
        flush=True,
    )


def memory_over_views(server: Any, run: Run) -> None:
    person, process, megabytes = Person(server.url, run), psutil.Process(server.process.pid), []
    for view, pathway in enumerate(run.pathways.index[: _VIEWS + 1]):
        person.visit("pathway", pathway)
        if view % 250 == 0:
            memory = process.memory_info()
            megabytes.append(round((memory.rss - memory.shared) / 1e6))  # mapped files are the system's to drop
    print(f"The server's own memory, every 250 pathway views: {megabytes} MB")


def main() -> None:
    expression, phenotype = cohort_files("tcga_brca")
    run = core.pathtracer(expression, GENE_SETS / "reactome_2026.gmt", phenotype, reference="tissue=normal")
    with tempfile.TemporaryDirectory() as data_dir:
        core.save_run(run, Path(data_dir, "runs", "brca"))
        with serving(data_dir, SERVER_ENVIRONMENT) as server:
            under_load(server, run)
            memory_over_views(server, run)


if __name__ == "__main__":
    main()
