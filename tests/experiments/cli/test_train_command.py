import json
import os
import signal
import socket
import subprocess
import sys
import time

import pytest

from durak_agents.networks.model import Model
from durak_experiments.cli.main import main

TINY = "--games 32 --rollout 8 --width 16 --depth 1 --threads 1 --eval-games 20 --curve-games 4"
COMMAND = ["-m", "durak_experiments", "train", *TINY.split()]


def steps_done(folder):
    saved = (folder / "model.safetensors").exists()
    return Model.read(folder).training["steps_done"] if saved else 0


def test_flags_override_the_config_and_each_run_gets_a_new_folder(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "run.toml").write_text("steps = 256\nseed = 4\n[rules]\nplayers = 4\n")
    for _ in range(2):
        assert main(["train", *TINY.split(), "--config", "run.toml", "--players", "3"]) == 0
    printed = capsys.readouterr().out
    assert (
        "runs/selfplay-1 against greedy" in printed
        and "runs/selfplay-2/learning-curve.png" in printed
    )
    assert "durak play runs/selfplay-2 --players 3\n" in printed
    model = Model.read(tmp_path / "runs" / "selfplay-2")
    assert (model.rules[0].players, model.training["seed"]) == (3, 4)

    assert (
        main(
            [
                "train",
                "--init",
                "runs/selfplay-2",
                "--games",
                "8",
                "--steps",
                "1",
                "--eval-games",
                "2",
                "--threads",
                "1",
            ]
        )
        == 0
    )
    assert Model.read(tmp_path / "runs" / "selfplay-3").training["width"] == 16


def test_the_result_is_printed_as_json_and_nothing_else(tmp_path, capsys):
    assert main(["train", *TINY.split(), "--steps", "256", "--json", "--out", str(tmp_path)]) == 0
    printed = json.loads(capsys.readouterr().out)
    stored = json.loads((tmp_path / "results.json").read_text())
    assert (printed["folder"], printed["steps"]) == (str(tmp_path), 256)
    assert printed["scores"] == stored["scores"] and printed["scores"]["greedy"]["games"] == 20
    assert printed["validation_score"] == stored["validation_score"] is not None


@pytest.mark.parametrize(
    ("algo", "how", "status"), [("sb3", signal.SIGINT, 130), ("selfplay", signal.SIGKILL, -9)]
)
def test_a_stopped_run_resumes(tmp_path, algo, how, status):
    flags = ["--algo", algo, "--minutes", "10", "--curve-points", "1000", "--out", str(tmp_path)]
    command = [sys.executable, *COMMAND, *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            while not steps_done(tmp_path) and process.poll() is None:
                time.sleep(0.1)
            process.send_signal(how)
            errors = process.communicate(timeout=120)[1]
        finally:
            process.kill()
    assert process.returncode == status and "Traceback" not in errors
    assert ("--resume" in errors) == (how == signal.SIGINT)
    goal = steps_done(tmp_path) + 512
    assert main(["train", "--resume", str(tmp_path), "--steps", str(goal)]) == 0
    assert steps_done(tmp_path) >= goal


# A thread of the process group that outlives the command aborts Python now and then, as it exits.
LEAVES_NO_THREAD = """
import pathlib, sys
from durak_experiments.cli.main import main
status = main(sys.argv[1:])
threads = [path.read_text() for path in pathlib.Path("/proc/self/task").glob("*/comm")]
sys.exit(status or ", ".join(name for name in threads if "gloo" in name) or 0)
"""


def torchrun(script, *arguments):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    launch = (
        f"-m torch.distributed.run --nproc-per-node 2 --master-addr 127.0.0.1 --master-port {port}"
    )
    done = subprocess.run(
        [sys.executable, *launch.split(), script, *arguments],
        env=os.environ | ({"GLOO_SOCKET_IFNAME": "lo"} if sys.platform == "linux" else {}),
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    return done


# Each process makes its own module, with other first weights.
GIVES_A_MODULE = """
import os, sys, torch
from durak_experiments import TrainSettings, train

class Network(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.used, self.unused = torch.nn.Linear(346, 111), torch.nn.Linear(1, 1)
    def forward(self, inputs):
        return self.used(inputs["observation"])

torch.manual_seed(int(os.environ["RANK"]))
module = Network()
settings = TrainSettings(algo="selfplay", network=module, games=8, steps=10**6, eval_against=())
result = train(settings, sys.argv[1], callback=lambda figures: figures["steps"] < 512)
os.write(1, f"{result.steps} {module.used.weight.sum().item()}\\n".encode())
"""


def test_two_processes_train_a_users_module_until_the_callback_stops_them(tmp_path):
    (tmp_path / "worker.py").write_text(GIVES_A_MODULE)
    one, other = torchrun(tmp_path / "worker.py", tmp_path / "run").stdout.splitlines()
    assert one == other and one.startswith("512 ")
    assert (tmp_path / "run" / "model.onnx").exists()


def test_two_processes_train_one_model_under_torchrun(tmp_path, tmp_path_factory):
    script = tmp_path_factory.mktemp("script") / "worker.py"
    script.write_text(LEAVES_NO_THREAD)
    flags = ["--algo", "selfplay", "--steps", "1000", "--curve-points", "1", "--out", str(tmp_path)]
    done = torchrun(script, "train", *TINY.split(), *flags)
    assert done.stdout.count("Trained on 1,024 decisions") == 1
    # Two rounds of both processes' games: alone, one would have needed four.
    assert Model.read(tmp_path).training["steps_done"] == 1024
    assert [path.name for path in (tmp_path / "tensorboard").iterdir()][1:] == []


# The processes make different numbers of updates in a round.
UNEVEN = """
import os, sys, torch
from durak_experiments import TrainSettings, train

def learn(trainer):
    network, rank = trainer.network, int(os.environ["RANK"])
    trainer.begin(torch.optim.Adam(network.parameters()))
    table = trainer.games(8)
    for _ in trainer.rounds():
        for _ in range(1 + 2 * rank):
            trainer.update(network.logits(table.look()).amax(1).sum(), max_norm=0.5)
        assert trainer.report(10 + rank) == 21
    os.write(1, f"{[weights.sum().item() for weights in network.parameters()]}\\n".encode())

train(TrainSettings(algo=learn, steps=42, width=8, eval_against=(), curve_points=1), sys.argv[1])
"""


def test_a_users_algorithm_keeps_one_model_under_torchrun(tmp_path):
    (tmp_path / "worker.py").write_text(UNEVEN)
    one, other = torchrun(tmp_path / "worker.py", tmp_path / "run").stdout.splitlines()
    assert one == other and steps_done(tmp_path / "run") == 42


def test_the_help_lists_the_defaults_of_the_algorithm(capsys):
    with pytest.raises(SystemExit):
        main(["train", "--algo", "lookahead", "--help"])
    printed = " ".join(capsys.readouterr().out.split())
    assert "nodes= that the solver may spend on a duel (default: 1500)" in printed
