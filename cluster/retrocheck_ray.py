#!/usr/bin/env python3
"""Run `retrocheck check` in shards on a Ray cluster, and print one report.

Every node needs retrocheck, and must see the store and the current folder under the same paths.
Arguments that are not listed here go to `retrocheck check`. The exit status is that of `retrocheck merge`.
"""

import argparse
import ctypes
import json
import logging
import os
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ray
from ray.exceptions import RayError

ERROR_STATUS = 2
SHARDS_FOR_EACH_SLOT = 4
PR_SET_PDEATHSIG = 1


class ShardLostError(Exception):
    """The check of a shard was killed or interrupted, so another try may do better."""


class CheckError(Exception):
    """The check cannot be done, however often it is tried."""


@dataclass(frozen=True)
class Shard:
    """What one `check --shard` printed."""

    rows: bytes
    messages: bytes


def end_with_parent() -> None:
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


def check_shard(command: list[str], folder: str, variables: dict[str, str]) -> Shard:
    """Runs on a node."""
    done = subprocess.run(
        command, cwd=folder, env=os.environ | variables, capture_output=True, check=False, preexec_fn=end_with_parent
    )
    if done.returncode < 0:
        raise ShardLostError(f"retrocheck was killed by signal {-done.returncode}")
    if end_of(done.stdout).get("interrupted"):
        raise ShardLostError("retrocheck was interrupted")
    return Shard(done.stdout, done.stderr)


def end_of(rows: bytes) -> Any:
    """What a shard's last line says of all of it."""
    last = rows.rstrip().rpartition(b"\n")[2]
    return json.loads(last).get("end", {}) if last else {}


def parse(arguments: list[str]) -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--address", default=os.environ.get("RAY_ADDRESS", "auto"), help="of the cluster's head")
    parser.add_argument("--shards", type=int, metavar="N", help="default: four for each that can run at once")
    parser.add_argument("-j", "--jobs", type=int, default=1, metavar="N", help="cores for each shard; default: 1")
    parser.add_argument("--retries", type=int, default=3, metavar="N", help="for each lost shard; default: 3")
    parser.add_argument("--retrocheck", default="retrocheck", metavar="PATH", help="the command, on every node")
    parser.add_argument("--format", help="of the report, as for `retrocheck merge`")
    parser.add_argument("-o", "--output", metavar="FILE", help="as for `retrocheck merge`")
    parser.add_argument("--fail-on", action="append", default=[], metavar="VERDICT", help="as for `retrocheck merge`")
    parser.add_argument("--all", action="store_true", help="list every violating run")
    options, for_check = parser.parse_known_args(arguments)
    if options.jobs < 1 or options.retries < 0 or (options.shards is not None and options.shards < 1):
        parser.error("--shards and --jobs must be at least 1, and --retries at least 0")
    return options, for_check


def count_shards(options: argparse.Namespace) -> int:
    cores = [int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"]]  # type: ignore[no-untyped-call]
    slots = sum(count // options.jobs for count in cores)
    if not slots:
        raise CheckError(f"no node of the cluster has {options.jobs} core(s) for a shard")
    return int(options.shards or slots * SHARDS_FOR_EACH_SLOT)


def check_shards(options: argparse.Namespace, for_check: list[str], scratch: Path) -> list[Path]:
    """Gives a file for each shard. Ray tries a shard again if its node or worker dies, or if it was lost."""
    count = count_shards(options)
    command = [options.retrocheck, "check", "--format=jsonl", f"--jobs={options.jobs}", *["--all"] * options.all]
    variables = {name: value for name, value in os.environ.items() if name in ("RETROCHECK_STORE", "TZ")}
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
        [ready], _ = ray.wait(list(pending))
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
    except (CheckError, OSError, RayError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return ERROR_STATUS


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
