"""The examples for other libraries learn, at their default budgets. `make test-libraries`."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.experiments.arena import test_cluster

pytestmark = pytest.mark.libraries
cluster = test_cluster.cluster

EXAMPLES = Path(__file__).parents[2] / "examples" / "libraries"
SCORE = re.compile(r"([\d,]+) steps: \S+ \(([\d.]+)% to ([\d.]+)%\) in 2,000 games against random")


def train(library, *flags, environment=None):
    command = [sys.executable, EXAMPLES / f"train_{library}.py", *flags]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=1800)


def assert_learns(run):
    assert run.returncode == 0, run.stderr
    print(run.stdout)
    (first_step, _, most_before), (_, least_after, _) = SCORE.findall(run.stdout)
    assert first_step == "0"
    assert float(least_after) > max(float(most_before), 70)


@pytest.mark.parametrize("library", ["tianshou", "torchrl"])
def test_the_score_against_random_rises(library):
    assert_learns(train(library))


def test_deep_cfr_becomes_less_exploitable_on_the_small_preset():
    run = train("deep_cfr")
    assert run.returncode == 0, run.stderr
    print(run.stdout)
    uniform, last = map(float, re.findall(r"exploitability ([\d.]+)", run.stdout))
    assert last < 0.75 * uniform


def test_rllib_learns_with_two_runners_on_the_cluster_that_it_is_given(cluster):
    address, environment = cluster
    assert_learns(train("rllib", "--address", address, environment=environment))
    logs = Path(environment["HOME"], "session_latest", "logs").glob("worker-*.out")
    assert sum(":actor_name:MultiAgentEnvRunner" in log.read_text() for log in logs) == 2


def test_rllib_refuses_more_runners_than_the_cluster_has_cpus(cluster):
    address, environment = cluster
    run = train("rllib", "--address", address, "--runners", "3", environment=environment)
    assert run.returncode == 2
    assert "--runners 3 needs as many CPUs, and the cluster has 2" in run.stderr
