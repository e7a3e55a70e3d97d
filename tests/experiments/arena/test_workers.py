import pytest

from durak_agents import load
from durak_env import AgentError, DurakError
from durak_experiments.arena.evaluation import evaluate
from durak_experiments.arena.playing.entrants import Entrant
from durak_experiments.arena.playing.schedule import Chunk, Table, Terms
from durak_experiments.arena.sprt import sprt
from durak_experiments.arena.tournament import tournament
from durak_experiments.arena.workers.pool import Pool, WorkerLostError
from durak_experiments.arena.workers.serving import GamesTask
from tests.agents.external.programs import program
from tests.experiments.arena import bots


def test_results_and_records_are_the_same_on_workers_even_if_one_is_lost(tmp_path):
    class DefinedHere(bots.First):
        pass

    marker = tmp_path / "died"
    agents = ["greedy", "random", DefinedHere(), bots.DiesOnce(marker), program("none")]
    options = {"games": 10, "seed": 0, "time_limit": None}
    shared = tournament(agents, workers=2, records=tmp_path / "2.jsonl.gz", **options)
    assert marker.exists()
    assert tournament(agents, records=tmp_path / "1.jsonl.gz", **options) == shared
    assert (tmp_path / "1.jsonl.gz").read_bytes() == (tmp_path / "2.jsonl.gz").read_bytes()
    assert not shared.forfeits


def test_a_sequential_test_stops_at_the_same_deal_on_workers():
    agent = load(bots.named("First"))
    assert sprt(agent, "random", seed=0, workers=2) == sprt(agent, "random", seed=0)


def test_an_agents_error_in_a_worker_arrives_as_it_is():
    with pytest.raises(AgentError, match=r"^in deal 0, .*Faulty raised KeyError"):
        evaluate(bots.Faulty("raise"), "greedy", games=4, seed=0, workers=2)


def test_a_worker_refuses_an_agent_whose_file_has_changed(tmp_path, monkeypatch):
    monkeypatch.setattr("threadpoolctl.ThreadpoolController.limit", lambda *a, **k: None)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    (tmp_path / "bot.py").write_text("# before")
    entrant = Entrant.of(f"{tmp_path / 'bot.py'}:Bot")
    task = GamesTask(Terms((entrant,), "evaluation", None, False, False))
    (tmp_path / "bot.py").write_text("# after")
    assert "found other files" in str(task.play(None))


class Echo:
    def play(self, chunk):
        if chunk.index == 99:
            raise WorkerLostError("exited with status 1")
        return chunk

    def kill(self):
        pass

    close = kill


def test_a_pool_keeps_order_reads_only_a_little_ahead_and_gives_up_on_a_deadly_chunk():
    table = Table(None, (), 1, 0)
    chunks, seen = (Chunk(k, table, range(1)) for k in range(10**9)), []
    pool = Pool(Echo, 3)
    with pytest.raises(DurakError, match=r"3 workers in a row.*exited with status 1"):
        seen.extend(chunk.index for chunk in pool.play(chunks))
    pool.close()
    assert seen == list(range(99))
    assert next(chunks).index <= 99 + 12
