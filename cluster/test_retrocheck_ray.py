"""The driver on a real cluster on loopback. scripts/test-cluster runs this, with RETROCHECK naming the binary."""

import contextlib
import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

DRIVER = Path(__file__).with_name("retrocheck_ray.py")
RAY = Path(sys.executable).with_name("ray")
RETROCHECK = os.environ["RETROCHECK"]
# Ray would put the machine's outer address in the place of 127.0.0.1.
HEAD, WORKER = "127.0.0.2", "127.0.0.3"
# Only so that a hang fails the test.
PATIENCE = 180

FARES = """
static int fare(int age) {
    int cents = age < 6 ? 0 : 250;
    //@ assert children_free: age <= 6 ==> cents == 0;
    //@ assert capped: cents <= 250;
    return cents;
}

int main(int argc, char **argv) {
    for (int i = 0; i < 600; i++) fare(i * argc % 13);
}
"""

MORE = """/*@ ensures unanswered: is_allocable(age);
    behavior never: assumes 1 < 0; ensures idle: age > 0; */
// @ ensures spaced: age > 0;
int fare(int age);
"""

# Stands in for retrocheck. Once each, shard 2 is killed, shard 3 loses its worker, and shard 4 is cut short. The doomed
# node's second shard waits for the node's death.
UNLUCKY = """#!/bin/sh
case "$*" in
*--shard=2/*) mkdir killed 2>/dev/null && kill -KILL $$ ;;
*--shard=3/*) mkdir orphaned 2>/dev/null && echo $$ >orphan && kill -KILL $PPID && exec sleep 600 ;;
*--shard=4/*) mkdir cut 2>/dev/null && printf '{"assertion":' && exit ;;
esac
if [ -n "$DOOMED" ] && ! mkdir checked 2>/dev/null; then
    echo $$ >midway
    exec sleep 600
fi
exec "$RETROCHECK" "$@"
"""


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def has_ended(process_id):
    try:
        return "State:\tZ" in Path(f"/proc/{process_id}/status").read_text()
    except OSError:
        return True


def free_port():
    with socket.create_server((HEAD, 0)) as server:
        return server.getsockname()[1]


class Cluster:
    def __init__(self, home):
        # Without this file, Ray asks the metadata addresses of clouds where it is.
        (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
        self.home, self.port, self.nodes = home, free_port(), []
        self.environment = os.environ | {
            "HOME": str(home),
            "RAY_ADDRESS": f"{HEAD}:{self.port}",
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(),
            "RAY_TMPDIR": str(home),
            "RAY_USAGE_STATS_ENABLED": "0",
            # Even so, Ray reports that they are off.
            "RAY_USAGE_STATS_REPORT_URL": f"http://{HEAD}:{free_port()}",
            "RAY_health_check_initial_delay_ms": "0",
            "RAY_health_check_period_ms": "500",
            "RETROCHECK_STORE": "store",
        }

    def start(self, address, *arguments, cores=1, **variables):
        log = self.home / f"node{len(self.nodes)}.log"
        common = [
            "--block",
            f"--num-cpus={cores}",
            "--num-gpus=0",
            f"--node-ip-address={address}",
            "--object-store-memory=100000000",
        ]
        with log.open("w") as output:
            node = subprocess.Popen(
                [RAY, "start", *common, *arguments],
                env=self.environment | variables | {"PYTHONUNBUFFERED": "1"},
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        self.nodes.append(node)
        wait_until(lambda: "Ray runtime started" in log.read_text() or node.poll() is not None)
        assert node.poll() is None, log.read_text()
        return node

    @staticmethod
    def kill(node):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(node.pid, signal.SIGKILL)
        node.wait()


@pytest.fixture(scope="module")
def cluster():
    # The paths of Ray's sockets must be short.
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as home:
        cluster = Cluster(Path(home))
        try:
            cluster.start(HEAD, "--head", f"--port={cluster.port}", "--include-dashboard=false")
            yield cluster
        finally:
            for node in cluster.nodes:
                cluster.kill(node)


@pytest.fixture
def start(cluster, tmp_path):
    """Starts commands in a folder with a store of two builds."""

    def start(*command):
        pipe = subprocess.PIPE
        return subprocess.Popen(command, cwd=tmp_path, env=cluster.environment, stdout=pipe, stderr=pipe, text=True)

    (tmp_path / "fares.c").write_text(FARES)
    for level in ("path", "inputs"):
        assert outcome(start(RETROCHECK, "cc", f"--record={level}", "--record-fn=fare", "fares.c"))[0] == 0
        assert outcome(start("./a.out"))[0] == 0
    return start


def outcome(process):
    try:
        output, errors = process.communicate(timeout=PATIENCE)
    finally:
        process.kill()
    return process.returncode, output, errors


def test_a_node_that_dies_midway_changes_nothing(cluster, start, tmp_path):
    doomed = cluster.start(WORKER, f"--address={HEAD}:{cluster.port}", DOOMED="1")
    (tmp_path / "unlucky").write_text(UNLUCKY)
    (tmp_path / "unlucky").chmod(0o755)
    options = ["--format", "jsonl", "--no-cache"]
    driver = start(sys.executable, DRIVER, "--retrocheck", tmp_path / "unlucky", "--shards", "40", *options)
    wait_until(lambda: (tmp_path / "midway").exists() or driver.poll() is not None)
    assert driver.poll() is None, outcome(driver)
    cluster.kill(doomed)

    status, rows, _ = outcome(driver)
    assert (status, rows) == outcome(start(RETROCHECK, "check", *options))[:2]
    assert status == 1 and rows.count("\n") == 2400 and all((tmp_path / it).exists() for it in ("killed", "cut"))
    wait_until(lambda: all(has_ended(int((tmp_path / it).read_text())) for it in ("orphan", "midway")))


def test_the_text_report_is_one_machines(start):
    options = ["fares.c", "--only", "children_free", "--fail-on", "possible"]
    on_cluster = outcome(start(sys.executable, DRIVER, "--retrocheck", RETROCHECK, *options))
    assert on_cluster == outcome(start(RETROCHECK, "check", *options))
    assert "age == 6" in on_cluster[1]


def test_missing_runs_are_counted_once(start, tmp_path):
    (tmp_path / "store/runs" / f"{'a' * 32}.1577836800.disk-full.12.missing").touch()
    options = ["--only", "capped", "--format", "csv"]
    on_cluster = outcome(start(sys.executable, DRIVER, "--retrocheck", RETROCHECK, *options))
    assert on_cluster == outcome(start(RETROCHECK, "check", *options))
    assert (on_cluster[0], on_cluster[2].count("12 runs are missing")) == (3, 1)


def test_an_unanswered_assertion_and_warnings_are_as_on_one_machine(start, tmp_path):
    (tmp_path / "more.acsl").write_text(MORE)
    for options, status in [(["unanswered"], 3), (["idle"], 0), (["idle", "--fail-on", "unreached"], 1)]:
        options = ["--format", "jsonl", "--only", *options]
        on_cluster = outcome(start(sys.executable, DRIVER, "--retrocheck", RETROCHECK, "--shards", "2", *options))
        assert on_cluster == outcome(start(RETROCHECK, "check", *options))
        assert (on_cluster[0], on_cluster[2].count("more.acsl:3:")) == (status, 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--only", "nothing"], "leave no assertion"),
        (["--format", "pdf"], "invalid value 'pdf'"),
        (["--jobs", "64", "--wait", "0"], "no node of the cluster has 64"),
    ],
)
def test_a_mistake_is_told_once(start, options, message):
    status, output, errors = outcome(start(sys.executable, DRIVER, "--retrocheck", RETROCHECK, *options))
    assert (status, output, errors.count(message)) == (2, "", 1), errors


def test_it_waits_for_a_node_that_comes_later(cluster, start):
    # The head has too few cores for a shard, as on a cluster that has scaled down to it.
    driver = start(sys.executable, DRIVER, "--retrocheck", RETROCHECK, "--jobs", "2", "--format", "jsonl")
    assert any("for a node with 2 core(s)" in line for line in driver.stderr)
    cluster.start(WORKER, f"--address={HEAD}:{cluster.port}", cores=2)
    status, rows, errors = outcome(driver)
    assert (status, rows) == outcome(start(RETROCHECK, "check", "--format", "jsonl"))[:2], errors
