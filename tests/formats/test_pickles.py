"""Objects that a release pickled open, and go on as they did there. New pickles name no module."""

import gzip
import io
import pickle
import pkgutil
import subprocess
import sys
from copyreg import dispatch_table

import pytest

import durak_agents
import durak_env
from durak_agents.user_code.code import users_function
from durak_env import pickling
from durak_env.old_pickles import MOVED
from tests.formats.contents import SAMPLES, assert_holds
from tests.formats.pickles import conduct_of

STORED = {
    release: pickle.loads(gzip.decompress((SAMPLES / f"pickles-{release}.gz").read_bytes()))
    for release in ("0.1", "0.2", "0.3")
}
NAMES = SAMPLES.with_name("pickled_names.txt")  # all that releases 0.1 and 0.2 could write


class PublicOnly(pickle.Unpickler):
    def find_class(self, module, name):
        if module.startswith("durak_"):
            assert (module, name) == ("durak_env", "unpickle"), "mark it @pickled"
        return super().find_class(module, name)


def copied(thing):
    return PublicOnly(io.BytesIO(pickle.dumps(thing))).load()


@pytest.mark.parametrize(("release", "name"), [(r, name) for r in STORED for name in STORED[r]])
def test_a_released_pickle_goes_on_as_it_did(release, name):
    data, expected = STORED[release][name]
    assert_holds(conduct_of(name, pickle.loads(data)), expected)
    assert_holds(conduct_of(name, copied(pickle.loads(data))), expected)


@pytest.mark.parametrize("name", ["study", "tournament", "crossplay", "benchmark", "sprt"])
def test_a_released_result_still_prints(name):
    assert "random-v1" in str(pickle.loads(STORED["0.2"][name][0]))


def test_every_name_that_a_release_pickled_is_found():
    assert all(map(callable, map(pkgutil.resolve_name, NAMES.read_text().split())))


@pytest.mark.parametrize("path", {".".join(old.split(".")[:2]): old for old in MOVED}.values())
def test_a_moved_name_is_found_by_a_process_that_has_imported_nothing(path):
    script = f"import pkgutil; pkgutil.resolve_name({path!r})"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_marked_classes_are_the_listed_ones():
    names = [name for listed in pickling.HOMES.values() for name in listed.split()]
    listed = [found for found in map(pickling.named, names) if isinstance(found, type)]
    marked = {kind for kind in dispatch_table if kind.__module__.startswith("durak_")}
    assert marked == set(listed)
    assert len(names) == len(set(names))


@pytest.mark.parametrize("name", ["net-v1", "net-v2", "net-v3", "champion-v2:worlds=2"])
def test_a_shipped_agent_names_no_module(name):
    agent, game = durak_agents.load(name, seed=0), durak_env.Game(seed=0)
    agent.act(view := game.view(game.to_play))
    assert copied(agent).act(view) == agent.act(view)


def test_errors_suits_and_functions_of_a_user_name_no_module():
    assert copied(durak_env.Suit.CLUBS) is durak_env.Suit.CLUBS
    assert repr(copied(durak_env.RulesError("why"))) == "RulesError('why')"
    function = copied(users_function("features", abs))
    assert (function(-1), function.__qualname__) == (1, "abs")
