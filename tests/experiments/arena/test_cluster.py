import contextlib
import importlib.util
import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import platformdirs
import pytest

from durak_experiments.cli.main import main
from tests.agents.external.programs import program, wait_for
from tests.experiments.arena import bots

needs_ray = pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="needs the [ray] extra")


def confined(home):
    """An environment in which Ray contacts no address but 127.0.0.1."""
    # Without this file, Ray asks the clouds' metadata services where it is running.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    return os.environ | {
        "HOME": str(home),
        "NUMBA_CACHE_DIR": os.getenv("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("durak-env"),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # or it swaps 127.0.0.1 for its outward address
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "",  # or it reports, once, that statistics are off
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
    }


def free_ports(count):
    with contextlib.ExitStack() as stack:
        servers = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [server.getsockname()[1] for server in servers]


@pytest.fixture
def cluster():
    """The address of a real cluster with two CPUs, and the environment to use it in."""
    # Ray's sockets need a shorter path than pytest's folders have.
    with tempfile.TemporaryDirectory(prefix="ray", dir="/tmp") as home:
        environment, log = confined(Path(home)), Path(home, "log")
        port, client_port = free_ports(2)
        flags = f"""start --head --node-ip-address=127.0.0.1 --port={port} --disable-usage-stats
            --include-dashboard=false --temp-dir={home} --ray-client-server-port={client_port}
            --min-worker-port=0 --max-worker-port=0 --dashboard-agent-listen-port=0 --block
            --num-cpus=2 --num-gpus=0 --resources={{"TPU":0}} --object-store-memory=80000000"""
        with log.open("w") as output:
            head = subprocess.Popen(
                [Path(sys.executable).with_name("ray"), *flags.split()],
                env=environment | {"PYTHONUNBUFFERED": "1"},
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        try:
            wait_for(lambda: "--block" in log.read_text() or head.poll() is not None)
            assert head.poll() is None, log.read_text()
            yield f"127.0.0.1:{port}", environment
        finally:
            head.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                head.wait(40)
            with contextlib.suppress(ProcessLookupError):
                os.killpg(head.pid, signal.SIGKILL)
            head.wait()


def durak(arguments, environment):
    command = [sys.executable, "-m", "durak_experiments", *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)


@needs_ray
def test_a_cluster_gives_the_same_result_even_if_a_worker_is_lost(cluster, tmp_path, capsys):
    address, environment = cluster
    dying = bots.named("DiesOnce", marker=tmp_path / "died")
    flags = ["tournament", "greedy", "random", dying, program("illegal"), "--games", "10"]
    flags += ["--seed", "0", "--time-limit", "none", "--json", "--records"]
    there = durak([*flags, str(tmp_path / "there"), "--ray", address], environment)
    assert there.returncode == 0, there.stderr
    assert (tmp_path / "died").exists()
    assert main([*flags, str(tmp_path / "here")]) == 0
    assert there.stdout == capsys.readouterr().out
    assert (tmp_path / "there").read_bytes() == (tmp_path / "here").read_bytes()


@needs_ray
def test_a_study_runs_on_a_cluster(cluster, tmp_path):
    address, environment = cluster
    (file := tmp_path / "study.toml").write_text(
        'seeds = 1\npreset = "tiny"\nsteps = 100\ncurve_points = 1\n[[methods]]\nalgo = "dmc"'
    )
    there = durak(["study", str(file), f"--out={tmp_path / 'out'}", "--ray", address], environment)
    assert there.returncode == 0, there.stderr
    assert (tmp_path / "out/runs/durak/dmc/seed-0/model.safetensors").exists()


@needs_ray
def test_an_address_without_a_cluster_is_refused_at_once(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        run = durak(["eval", "greedy", "random", "--ray", address], confined(tmp_path))
    assert run.returncode == 2
    assert run.stderr.startswith(f"durak: error: no Ray cluster answers at {address}")


def test_without_ray_the_install_command_is_given(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "ray", None)
    assert main(["eval", "greedy", "random", "--ray", "nonsense"]) == 2
    assert 'pip install ".[ray]"' in capsys.readouterr().err
