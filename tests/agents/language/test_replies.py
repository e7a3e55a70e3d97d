import random

import pytest

from durak_agents.language.replies import moves_in
from durak_env import Game, Rules


def view_after(*moves):
    hands = ["7H 7S 10D AS QC", "7D 8H 9H KS 6C"]
    game = Game.from_position(Rules(variant="perevodnoy"), hands=hands, trump="D")
    for move in moves:
        game.play(move)
    return game.view(game.to_play)


ATTACKING, DEFENDING = view_after(), view_after("attack 7H", "pass")


@pytest.mark.parametrize(
    "reply",
    [
        "attack 7H",
        "Attack 7h.",
        "7♥",
        "7♥️",
        "♥7",
        "seven of hearts",
        "The Seven of Hearts.",
        "**attack 7H**",
        "`attack 7H`",
        "Move: attack 7H",
        "**Move:** attack with the 7 of hearts",
        "### Final answer\n\nMove:\n**7♥**",
        "Move: <attack 7H>",
        "Move: attack 7H, keeping AS for later",
        "Move: attack 7H (not attack 7S)",
        "<move>attack 7H</move>",
        r"$\boxed{\text{attack 7H}}$",
        "I could attack 7S or attack QC.\n```text\nattack 7H\n```",
        "```\nattack 7H\n```\nThat saves the ace, and beats attack 7S.",
        '{"move": "attack 7H"}',
        '{"move": "7\\u2665"}',
        '```json\n{\n "why": "attack AS wastes it",\n "action": "attack",\n "card": "7H"\n}\n```',
        "<think>Move: attack AS? No.</think>I attack 7H",
        "attack AS, or so</think>\n7H",
        "Let me take a look. I could attack 7S or attack 7H. I'll attack 7H.",
        "If I attack AS, I lose it. So I play the seven of hearts because 7S can wait.",
        "Attack 7S is possible. The best move is to attack with 7♥.",
        "Last bout's move: attack QC was bad.\nMove: attack 7H",
        "Move: attack 7S\nWait, that loses.\nFinal move: attack 7H",
        "Between attack 7S and attack 7H, the stronger is **attack 7H**.",
        "The other will have to take. Attack 7H.",
        "**attack 7H**\n\nIf I attack 7S, that would be worse.",
        "It is best to attack with the 7H as it is low.",
        "attack 7S is weak, attack QC is worse.\n\nattack 7H",
        "thinking " * 100_000 + "\nMove: attack 7H",
    ],
    ids=lambda reply: reply[-60:],
)
def test_a_move_is_found_as_models_write_it(reply):
    assert moves_in(reply, ATTACKING) == {"attack 7H"}


@pytest.mark.parametrize(
    ("reply", "move"),
    [
        ("take", "take"),
        ("I can't beat it cheaply, so I take.", "take"),
        ("I'll take the cards.", "take"),
        ("Move: TAKE", "take"),
        ("I beat the 7H with my 8H.", "defend 8H"),
        ("defend 7H with 9H", "defend 9H"),
        ("Move: defend 8H against 7H", "defend 8H"),
        ("Move: 8♥ on the 7♥", "defend 8H"),
        ("transfer with the seven of diamonds", "transfer 7D"),
        ("Move: KS", "defend KS"),
        ("Move: attack 2C", "attack 2C"),
        ("Move: pass", "pass"),
    ],
)
def test_a_defenders_move_is_found_even_if_it_is_illegal(reply, move):
    assert moves_in(reply, DEFENDING) == {move}


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "Let me think.",
        "I attack as planned.",
        "My lowest card is 7H, I see.",
        "attack 7H or attack 7S",
        "attack 7H 7S",
        "7H or 7S",
        "attack 7H\nattack 7S",
        "- attack 7H\n- attack 7S",
        "1. attack 7H\n2. attack 7S",
        "Move: attack 7H, attack 7S",
        "Move: attack 7H or maybe the 7S",
        "Move: attack 7H\nMove: attack 7S",
        "Move: not attack 7H",
        "**attack 7H** and **attack 7S** are both good",
        "**attack 7H** would be bad. Attack 7S, perhaps.",
        "Do not **attack 7H**.",
        "I won't attack 7H.",
        "I'll attack 7H. Or maybe attack 7S.",
        "I'll attack 7H. I'll attack 7S.",
        "Should I attack 7H?",
        "Move: attack 7H\nWait, attack 7S is better.",
        "* attack 7H: it is low\n* attack 7S",
        '{"move": ["attack 7H", "attack 7S"]}',
        '{"move": "attack 7H"} {"move": "attack 7S"}',
        '{"move": "attack 7H"}\nMove: attack 7S',
        "<think>attack 7H",
        "Legal moves: attack 7S, attack AS, attack 7H, attack 10D, attack QC.",
        "{" * 30_000,
        "attack " * 30_000,
        "7H, " * 30_000 + "7S",
    ],
    ids=lambda reply: reply[-60:],
)
def test_a_reply_that_leaves_a_doubt_has_no_move(reply):
    assert len(moves_in(reply, ATTACKING)) != 1


def test_no_mixture_of_words_and_marks_raises():
    parts = [
        "attack",
        "I'll",
        "take",
        "Move:",
        "f\u0131ve",
        "ten",
        "of",
        "clubs",
        "as",
        "T",
        "10",
        "s",
        "7h",
        "with",
        "or",
    ]
    parts += [*'♥*`{}":.\n\u017f\ud800', "**", '{"move": ', "\\boxed{", "<think>", "</think>"]
    choices = random.Random(0)
    for _ in range(3000):
        reply = "".join(choices.choice(parts) + choices.choice(["", " ", " "]) for _ in range(9))
        assert all(move.kind for move in moves_in(reply, DEFENDING))
    assert not moves_in("f\u0131ve of clubs", DEFENDING)


def test_a_card_that_could_defend_or_transfer_is_not_guessed_at():
    assert moves_in("7♦", DEFENDING) == {"defend 7D", "transfer 7D"}
