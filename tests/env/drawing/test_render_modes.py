import copy
import sys

import gymnasium
import numpy as np
import pytest

import durak_env
from durak_env import SettingError
from durak_env.drawing import to_image, window
from durak_env.envs import conventions

ID = "durak_env/Durak-v0"


@pytest.fixture(autouse=True)
def no_display(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setattr(conventions, "RENDER_FPS", 1000)
    window.WINDOW.close()
    yield
    window.WINDOW.close()


@pytest.fixture
def pygame(monkeypatch):
    """SDL's dummy screen, taken for a real one."""
    monkeypatch.setattr(window, "_UNSEEN_DRIVERS", ())
    return pytest.importorskip("pygame")


@pytest.mark.filterwarnings("ignore:The old environment creation API")  # from its own imports
def test_pettingzoo_accepts_every_mode():
    from pettingzoo.test import render_test

    render_test(durak_env.env)


@pytest.mark.parametrize("view", ["open", "own", 2])
def test_render_view_chooses_whose_cards_show(view):
    aec = durak_env.env(players=3, render_mode="rgb_array", render_view=view)
    aec.reset(seed=1)
    single = durak_env.DurakEnv(players=3, render_mode="rgb_array", render_view=view)
    single.reset(seed=1)
    for made in (aec, single):
        table = {"open": made.game, "own": made.view(), 2: made.game.view(2)}[view]
        assert np.array_equal(made.render(), to_image(table))


@pytest.mark.parametrize("view", [2, -1, "mine", None, True])
def test_a_wrong_render_view_is_refused(view):
    with pytest.raises(SettingError, match="render_view"):
        durak_env.env(render_view=view)


@pytest.mark.parametrize("lacking", ["screen", "display", "pygame"])
def test_human_prints_the_table_where_there_can_be_no_window(lacking, monkeypatch, capfd):
    if lacking == "display":
        for name in ("SDL_VIDEODRIVER", "DISPLAY", "WAYLAND_DISPLAY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setattr(sys, "platform", "linux")
    elif lacking == "pygame":
        monkeypatch.setitem(sys.modules, "pygame", None)
    aec = durak_env.env(render_mode="human")
    aec.reset(seed=0)
    assert capfd.readouterr() == (f"{aec.game}\n\n", "")


def test_human_draws_in_a_window_until_it_is_closed(pygame, capsys):
    aec = durak_env.env(render_mode="human")
    aec.reset(seed=0)
    screen = pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)
    assert np.array_equal(screen, to_image(aec.game))
    assert copy.deepcopy(aec).view() == aec.view()
    assert capsys.readouterr().out == ""
    aec.close()
    assert not pygame.display.get_init()


def test_a_window_that_the_user_closes_stays_closed(pygame, capsys):
    aec = durak_env.env(render_mode="human")
    aec.reset(seed=0)
    pygame.event.post(pygame.event.Event(pygame.QUIT))
    aec.render()
    aec.render()
    assert not pygame.display.get_init()
    assert capsys.readouterr().out == f"{aec.game}\n\n" * 2


def test_vector_environments_give_a_frame_for_each_game():
    games = gymnasium.make_vec(ID, 4, render_mode="rgb_array", render_view="open")
    games.reset(seed=0)
    assert np.array_equal(games.render(), [to_image(games.game(i)) for i in range(4)])


def test_stable_baselines_gets_the_frames_tiled():
    pytest.importorskip("stable_baselines3")
    games = durak_env.DurakVecEnv(4, seed=0, render_mode="rgb_array")
    games.reset()
    assert np.array_equal(games.render()[640:, 960:], games.get_images()[3])


def test_gymnasium_records_a_video(tmp_path):
    moviepy = pytest.importorskip("moviepy")
    plain = gymnasium.make(ID, deck=12, hand_size=3, render_mode="rgb_array")
    with gymnasium.wrappers.RecordVideo(plain, str(tmp_path / "videos")) as game:
        _, info = game.reset(seed=0)
        first, over = plain.render(), False
        while not over:
            _, _, over, _, info = game.step(int(info["action_mask"].argmax()))
    with moviepy.VideoFileClip(next(tmp_path.glob("videos/*.mp4"))) as video:
        assert video.duration >= 1
        assert np.abs(video.get_frame(0).astype(int) - first).mean() < 5
