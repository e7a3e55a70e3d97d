import copy
import itertools
import pickle
import random
from collections import Counter, defaultdict

import numpy as np
import pytest

from durak_env import Game, Rules, SettingError, View
from tests.env.oracle import Oracle, deck_of, holder_of_lowest_trump
from tests.env.oracle_observation import plain
from tests.env.playing import oracle_of, play_on, varied_game
from tests.env.twins import redealt


def contents(view):
    """Everything in the object, private or not."""
    return {
        name: value.tobytes() if isinstance(value, np.ndarray | np.void) else pickle.dumps(value)
        for name, value in vars(view).items()
    }


def mid_games(seeds):
    for seed in seeds:
        game, rng = varied_game(seed)
        play_on(game, rng, rng.choice([0, 3, 10, 30, 100]), "transferring")
        yield game, rng.randrange(game.rules.players), rng


def test_a_view_holds_the_same_bytes_wherever_the_hidden_cards_lie():
    changed = 0
    for game, seat, rng in mid_games(range(150)):
        twin = redealt(game, seat, rng)
        changed += twin.hands != game.hands
        assert contents(twin.view(seat)) == contents(game.view(seat))
        assert pickle.dumps(twin.view(seat)) == pickle.dumps(game.view(seat))
    assert changed > 50


def test_a_view_shows_its_own_hand_and_the_open_facts():
    for game, seat, _ in mid_games(range(60)):
        view = game.view(seat)
        assert (view.seat, view.hand) == (seat, game.hands[seat])
        assert view.legal_moves() == (game.legal_moves() if seat == game.to_play else [])
        for name in (
            "history",
            "table",
            "discards",
            "hand_sizes",
            "known_cards",
            "talon_size",
            "trump",
            "trump_card",
            "to_play",
            "attacker",
            "defender",
            "durak",
            "bouts",
        ):
            assert getattr(view, name) == getattr(game, name)
        assert not hasattr(view, "hands")
        assert not hasattr(view, "talon")


def test_a_view_prints_hidden_cards_as_question_marks():
    game = Game.from_position(hands=["7H 9D", "8H 6C"], talon="KD 6S")
    assert [card in str(game.view(0)) for card in ("7H", "6S", "?? ??", "8H", "KD")] == [
        True,
        True,
        True,
        False,
        False,
    ]


def test_a_view_does_not_follow_its_game_and_survives_copying():
    game = play_on(Game(seed=3), random.Random(0), 20)
    view = game.view(1)
    before = contents(view)
    play_on(game, random.Random(0))
    play_on(view.sample_game(0), random.Random(0))
    assert contents(view) == before
    assert {view} == {copy.copy(view), copy.deepcopy(view), pickle.loads(pickle.dumps(view))}


@pytest.mark.parametrize("seat", [-1, 2, None, "0", 0.0])
def test_only_a_seat_has_a_view(seat):
    with pytest.raises(SettingError, match="seat"):
        Game(seed=0).view(seat)


def test_the_constructor_checks_the_seat_too():
    with pytest.raises(SettingError, match="seat"):
        View(Game(seed=0), 2)


def test_a_sampled_game_is_a_legal_one_that_gives_the_same_view():
    for game, seat, rng in mid_games(range(200, 400)):
        view = game.view(seat)
        sample = view.sample_game(rng.randrange(2**64))
        # The oracle checks each move again, and from_dict that the lowest trump led.
        oracle, replayed = oracle_of(sample), Game.from_dict(sample.to_dict())
        assert [set(hand) for hand in plain(sample.hands)] == oracle.hands
        assert (plain(sample.talon), sample.history) == (oracle.talon, game.history)
        assert np.array_equal(replayed.view(seat).observation(32), view.observation(32))
        for moves in range(0, len(game.history), 7):
            assert sample.rewound(moves).hands[seat] == game.rewound(moves).hands[seat]
        assert oracle_of(play_on(sample, rng, 20)).to_play == sample.to_play


def test_sampling_follows_its_seed():
    view = Game(seed=0).view(0)
    assert view.sample_game(1).talon == view.sample_game(1).talon != view.sample_game(2).talon
    assert view.sample_game().talon != view.sample_game().talon


def splits(cards, sizes):
    if not sizes:
        yield from ([list(talon)] for talon in itertools.permutations(cards))
        return
    for hand in itertools.combinations(cards, sizes[0]):
        for rest in splits([card for card in cards if card not in hand], sizes[1:]):
            yield [list(hand), *rest]


def own_hands(oracle, seat, moves):
    """The hand of `seat` before and after each of `moves`, for as long as they are legal."""
    hands = [set(oracle.hands[seat])]
    for move in moves:
        if move not in oracle.legal_moves():
            break
        oracle.play(move)
        hands.append(set(oracle.hands[seat]))
    return hands


def deal_of(game):
    return tuple(map(frozenset, plain(game.rewound().hands))), tuple(plain(game.rewound().talon))


def chances_by_brute_force(game, seat):
    """The chance of every deal, given all that `seat` has seen of `game`."""
    rules, opening, moves = game.rules, game.rewound(), game.to_dict()["moves"]
    face_up, truth = str(game.trump_card), oracle_of(opening)
    own = sorted(truth.hands[seat])
    seen, weights = own_hands(truth, seat, moves), {}
    others = [card for card in deck_of(rules) if card not in (*own, face_up)]
    for *hands, talon in splits(others, [rules.hand_size] * (rules.players - 1)):
        hands.insert(seat, own)
        leader = holder_of_lowest_trump(hands, game.trump)
        oracle = Oracle(rules, hands, [*talon, face_up], game.trump, opening.attacker)
        if leader in (None, opening.attacker) and own_hands(oracle, seat, moves) == seen:
            deal = tuple(map(frozenset, hands)), (*talon, face_up)
            # A deal without trumps gives this leader only when the lot falls so.
            weights[deal] = 1 if leader is not None else 1 / rules.players
    return {deal: weight / sum(weights.values()) for deal, weight in weights.items()}


@pytest.mark.parametrize(
    "rules",
    [
        Rules(deck=8, suits=2, hand_size=2),
        Rules(deck=9, suits=3, hand_size=2, players=3, variant="perevodnoy", show_trump=True),
    ],
    ids=str,
)
def test_samples_have_the_chances_that_brute_force_gives(rules):
    uncertain, samples = 0, 1000
    for seed in range(12):
        game = play_on(Game(rules, seed), random.Random(seed), seed, "transferring")
        seat = seed % rules.players
        view, chances = game.view(seat), chances_by_brute_force(game, seat)
        counts = Counter(deal_of(view.sample_game(i)) for i in range(samples))
        assert counts.keys() <= chances.keys()
        misfit = sum((counts[d] - samples * p) ** 2 / (samples * p) for d, p in chances.items())
        assert misfit < len(chances) + 5 * (2 * len(chances)) ** 0.5  # chi-squared
        uncertain += len(chances) > 2
    assert uncertain >= 6


def test_information_states_are_equal_exactly_when_the_seat_has_seen_the_same():
    rules = Rules(deck=6, suits=2, hand_size=1)
    texts, recalls = defaultdict(set), defaultdict(set)
    for seed in range(300):
        game, rng, seat = Game(rules, seed), random.Random(seed), seed % 2
        recall = (seat, game.trump_card, game.attacker)
        while not game.is_over:
            recall += (game.hands[seat], game.history[-1:])
            text = game.view(seat).information_state()
            texts[recall].add(text)
            recalls[text].add((recall, game.talon))
            play_on(game, rng, 1)
    assert all(len(same) == 1 for same in texts.values())
    assert len(recalls) == len(texts)
    assert sum(len(worlds) > 1 for worlds in recalls.values()) > 20


def test_an_information_state_reads_as_the_seats_own_story():
    game = Game.from_position(
        Rules(deck=8, suits=2, hand_size=1), hands=["JH", "QH"], talon="AH KH JS"
    )
    for move in ("attack JH", "pass", "defend QH"):
        game.play(move)
    assert (
        game.view(1)
        .information_state()
        .endswith("holds QH; 0 attack JH; 0 pass; 1 defend QH; draws KH")
    )


@pytest.mark.parametrize("moves", [0, 150])
def test_a_lead_that_hardly_any_deal_explains_is_sampled_all_the_same(moves):
    """The ace of trumps led, so all twelve lower trumps lay in the talon."""
    rules = Rules(players=8, deck=52, hand_size=5)
    trumps, plain = list(map(str, rules.cards[:13])), list(map(str, rules.cards[13:]))
    cards = [trumps.pop(), *plain]
    hands = [" ".join(cards[at : at + 5]) for at in range(0, 40, 5)]
    opening = {"hands": hands, "talon": " ".join(trumps), "trump": "S", "attacker": 0}
    game = play_on(Game.from_dict(Game(rules, 0).to_dict() | opening), random.Random(0), moves)
    for seat in (0, 3):
        world = game.view(seat).sample_game(1)
        assert world.view(seat) == game.view(seat)
        # A deal without a trump in any hand could have given this lead by lot.
        first_hands = world.rewound().hands
        dealt = [
            (card, k) for k, hand in enumerate(first_hands) for card in hand if card.suit == "S"
        ]
        assert min(dealt, key=lambda held: rules.cards.index(held[0]), default=(None, 0))[1] == 0


def test_why_not_gives_the_reason_also_for_a_card_outside_the_deck():
    view = Game.from_position(hands=["7H 9D", "8H 6C"], trump="S").view(0)
    assert view.why_not("attack 7H") is None
    assert view.why_not("attack 8H") == "it holds only 7H 9D"
    assert view.why_not("attack 2S") == "2S is not in this 36-card deck"
