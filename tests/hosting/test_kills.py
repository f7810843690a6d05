"""The production server and its worker, killed without warning."""

import random
import socket
import time
from dataclasses import replace

from pathtracer_core.runs.storage import load_run
from tests.hosting.lab import ask, files, score_task
from tests.serving import BEARER, TOKEN, is_alive, serving, wait_for

#: Large enough for scoring and saving to be caught in the act.
SIZES = {"n_samples": 400, "n_pathways": 120}
MOMENTS = ("upload", "queueing", "scoring", "saving")


def upload_across_a_kill(server, rng):
    """The server dies with a slice half sent. The upload goes on where it was."""
    name, content = files(**SIZES)["expression"]
    begun = ask(server, "/api/uploads", "POST", {"name": name, "role": "expression", "size": len(content)}, BEARER)
    path, cut = f"/api/uploads/{begun.json['id']}", rng.randrange(1, len(content))
    assert ask(server, f"{path}?offset=0", "PUT", content[:cut], BEARER).json["key"] is None
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        head = f"PUT {path}?offset={cut} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\r\n"
        head += f"Content-Length: {len(content) - cut}\r\n\r\n"
        connection.sendall(head.encode() + content[cut : rng.choice([len(content), (cut + len(content)) // 2])])
        time.sleep(rng.uniform(0, 0.02))
        kill(server, "server")
    return ask(server, f"{path}?offset={cut}", "PUT", content[cut:], BEARER).json["key"]


def reach(workspace, run_id, moment):
    """Wait for the moment. False if the run was too quick to be caught."""

    def seen():
        saving = any((workspace.data_dir / "scratch").iterdir())
        entry = workspace.entry(run_id)
        if entry.state == "running" and (saving if moment == "saving" else entry.stage == "Scoring pathways"):
            return "caught"
        return not entry.active and "missed"

    return wait_for(seen, moment, interval=0.002) == "caught"


def kill(server, victim):
    worker = server.worker()
    if victim != "worker":
        server.kill()
    if victim != "server":
        worker.kill()
    # A worker whose server has died must go by itself.
    wait_for(lambda: not is_alive(worker), "the worker to end")
    if victim != "worker":
        server.start()


def test_twenty_kills_lose_no_run_and_show_no_partial_one(tmp_path):
    rng, accepted, caught = random.Random(0), [], set()
    with serving(tmp_path) as server:
        workspace = server.workspace
        task = score_task(workspace, **SIZES)
        accepted.append(workspace.submit(task, "Undisturbed"))
        server.wait_until_idle()
        expected = workspace.open(accepted[0]).scores

        for number in range(20):
            moment = MOMENTS[number % 4]
            if moment == "upload":
                task = replace(task, expression=upload_across_a_kill(server, rng))
            accepted.append(workspace.submit(task, f"Run {number}"))
            if moment in ("scoring", "saving") and reach(workspace, accepted[-1], moment):
                caught.add(moment)
            if moment != "upload":
                time.sleep(rng.uniform(0, 0.1 if moment == "scoring" else 0.01))
                kill(server, rng.choice(["worker", "worker", "server", "both"]))

            shown = {run["id"]: run["state"] for run in ask(server, "/api/runs", headers=BEARER).json["runs"]}
            assert shown.keys() == set(accepted)
            for run_id in (run_id for run_id, state in shown.items() if state == "done"):
                assert load_run(workspace.folder(run_id)).scores.equals(expected)
                assert (workspace.folder(run_id) / "scores.tsv").is_file()

        server.wait_until_idle()
        assert caught == {"scoring", "saving"}
        assert {(entry.state, entry.error) for entry in workspace.entries()} == {("done", None)}
        assert all(workspace.open(run_id).scores.equals(expected) for run_id in accepted)
        assert not list((tmp_path / "scratch").iterdir())
        assert not server.logged_a_fault, server.log
