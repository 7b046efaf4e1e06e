#!/usr/bin/env python3
"""Run `retrocheck check` in shards on a Ray cluster, and print one report.

Every node needs retrocheck, and must see the store and the current folder under the same paths.
Arguments that are not listed here go to `retrocheck check`. The exit status is that of `retrocheck merge`.
"""

import argparse
import json
import logging
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ray
from ray.exceptions import RayError

ERROR_STATUS = 2
SHARDS_FOR_EACH_SLOT = 4
# An autoscaler adds nodes for the tasks that wait, so these must be enough to fill several.
SHARDS_WITHOUT_NODES = 64
SECONDS_BETWEEN_LOOKS = 1
# What these are here, they are on every node, even if that is unset.
SHARED_VARIABLES = ("RETROCHECK_STORE", "TZ")


class ShardLostError(Exception):
    """The check of a shard was killed or interrupted, so another try may do better."""


class CheckError(Exception):
    """The check cannot be done, however often it is tried."""


@dataclass(frozen=True)
class Shard:
    """What one `check --shard` printed."""

    rows: bytes
    messages: bytes


def check_shard(command: list[str], folder: str, variables: dict[str, str]) -> Shard:
    """Runs on a node. If the worker dies, Ray kills its process group, so the check must stay in that."""
    environment = {name: value for name, value in os.environ.items() if name not in SHARED_VARIABLES} | variables
    done = subprocess.run(
        command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True, check=False
    )
    if done.returncode < 0:
        raise ShardLostError(f"retrocheck was killed by signal {-done.returncode}")
    # In a worker that ignores SIGCHLD, as with Ray's subreaper, every status is 0 and only the rows tell of a death.
    end = end_of(done.stdout)
    if done.stdout and (not end or end.get("interrupted")):
        raise ShardLostError("retrocheck was interrupted")
    return Shard(done.stdout, done.stderr)


def end_of(rows: bytes) -> Any:
    """What a shard's last line says of all of it. Nothing, if it is cut short."""
    try:
        return json.loads(rows.rstrip().rpartition(b"\n")[2]).get("end", {})
    except ValueError:
        return {}


def parse(arguments: list[str]) -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--address", default="auto", help="of the cluster's head; default: RAY_ADDRESS, or this node's")
    parser.add_argument("--shards", type=int, metavar="N", help="default: four for each that can run at once")
    parser.add_argument("-j", "--jobs", type=int, default=1, metavar="N", help="cores for each shard; default: 1")
    parser.add_argument("--retries", type=int, default=3, metavar="N", help="for each lost shard; default: 3")
    parser.add_argument("--wait", type=int, default=600, metavar="SECONDS", help="for a node to come; default: 600")
    parser.add_argument("--retrocheck", default="retrocheck", metavar="PATH", help="the command, on every node")
    parser.add_argument("--format", help="of the report, as for `retrocheck merge`")
    parser.add_argument("-o", "--output", metavar="FILE", help="as for `retrocheck merge`")
    parser.add_argument("--fail-on", action="append", default=[], metavar="VERDICT", help="as for `retrocheck merge`")
    parser.add_argument("--all", action="store_true", help="list every violating run")
    options, for_check = parser.parse_known_args(arguments)
    if options.jobs < 1 or options.retries < 0 or (options.shards is not None and options.shards < 1):
        parser.error("--shards and --jobs must be at least 1, and --retries at least 0")
    return options, for_check


def count_slots(jobs: int) -> int:
    """How many shards the nodes that are up can run at once."""
    cores = [int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"]]  # type: ignore[no-untyped-call]
    return sum(count // jobs for count in cores)


def next_finished(tasks: "list[ray.ObjectRef[Shard]]", options: argparse.Namespace) -> "ray.ObjectRef[Shard]":
    """Ray would wait for ever for a node that is large enough, and has no public way to tell whether one can come."""
    deadline = None
    while not (ready := ray.wait(tasks, timeout=SECONDS_BETWEEN_LOOKS)[0]):
        if count_slots(options.jobs):
            deadline = None
        elif deadline is None:
            deadline = time.monotonic() + options.wait
            print(f"note: waiting up to {options.wait} s for a node with {options.jobs} core(s)", file=sys.stderr)
        elif time.monotonic() >= deadline:
            raise CheckError(f"no node of the cluster has {options.jobs} core(s) for a shard; see --jobs and --wait")
    return ready[0]


def check_shards(options: argparse.Namespace, for_check: list[str], scratch: Path) -> list[Path]:
    """Gives a file for each shard. Ray tries a shard again if its node or worker dies, or if it was lost."""
    count = options.shards or count_slots(options.jobs) * SHARDS_FOR_EACH_SLOT or SHARDS_WITHOUT_NODES
    command = [options.retrocheck, "check", "--format=jsonl", f"--jobs={options.jobs}", *["--all"] * options.all]
    variables = {name: value for name, value in os.environ.items() if name in SHARED_VARIABLES}
    task = ray.remote(check_shard).options(
        num_cpus=options.jobs, max_retries=options.retries, retry_exceptions=[ShardLostError]
    )
    pending = {
        task.remote([*command, f"--shard={number}/{count}", *for_check], os.getcwd(), variables): number
        for number in range(1, count + 1)
    }
    files = [scratch / f"{number}.jsonl" for number in pending.values()]
    told: set[bytes] = set()
    while pending:
        ready = next_finished(list(pending), options)
        number = pending.pop(ready)
        try:
            shard: Shard = ray.get(ready)
        except RayError as error:
            raise CheckError(f"gave up on shard {number}/{count}: {getattr(error, 'cause', error)}") from error
        tell_once(shard, told)
        if not shard.rows:
            raise CheckError(f"shard {number}/{count} gave no verdicts")
        files[number - 1].write_bytes(shard.rows)
    return files


def tell_once(shard: Shard, told: set[bytes]) -> None:
    """Passes on a shard's messages, but for the errors and warnings that `merge` will name."""
    text = shard.messages
    for warning in end_of(shard.rows).get("warnings", []):
        text = text.replace(warning["rendered"].encode(), b"")
    later = (b"error: ", b"note: after ", b"\n") if shard.rows else ()
    text = b"".join(line for line in text.splitlines(keepends=True) if not line.startswith(later))
    if text not in told:
        told.add(text)
        sys.stderr.buffer.write(text)
        sys.stderr.flush()


def main(arguments: list[str]) -> int:
    options, for_check = parse(arguments)
    # Ray prints its notices there, even as it exits. The report is written by `merge`, to the true standard output.
    sys.stdout = sys.stderr
    report = [
        *(f"--{name}={value}" for name in ("format", "output") if (value := getattr(options, name))),
        *(f"--fail-on={each}" for each in options.fail_on),
        *["--all"] * options.all,
    ]
    try:
        # A mistake in these would otherwise show only after all the work.
        subprocess.run([options.retrocheck, "merge", *report, "--help"], stdout=subprocess.DEVNULL, check=True)
        ray.init(address=options.address, log_to_driver=False, logging_level=logging.ERROR)
        with tempfile.TemporaryDirectory() as scratch:
            files = check_shards(options, for_check, Path(scratch))
            return subprocess.run([options.retrocheck, "merge", *report, *files], check=False).returncode
    except subprocess.CalledProcessError:
        return ERROR_STATUS
    # Ray raises all of these, and Python's own status for one would be 1, which means a violation.
    except (CheckError, ImportError, OSError, RayError, RuntimeError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return ERROR_STATUS


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
