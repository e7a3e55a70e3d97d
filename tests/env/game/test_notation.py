import pytest

from durak_env import Card, Game, IllegalMoveError, Move, NotationError, Rules, Suit
from tests.env.oracle import deck_of


@pytest.mark.parametrize(
    "rules", [Rules(), Rules(deck=52), Rules(deck=6, suits=2, hand_size=1)], ids=str
)
def test_actions_are_numbered_by_kind_then_suit_then_rank_and_read_back(rules):
    cards = deck_of(rules)
    names = [f"{kind} {card}" for kind in ("attack", "defend", "transfer") for card in cards]
    names += ["show", "take", "pass"]
    assert [str(rules.move(action)) for action in range(rules.num_actions)] == names
    assert [rules.action(name) for name in names] == list(range(rules.num_actions))
    assert [rules.action(Move.parse(name)) for name in names] == list(range(rules.num_actions))
    assert [Card.parse(card) for card in cards] == list(rules.cards) == sorted(rules.cards)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("qd", "QD"),
        (" 10h ", "10H"),
        ("TH", "10H"),
        ("t♠", "10S"),
        ("6♥", "6H"),
        ("11H", "JH"),
        ("12s", "QS"),
        ("13♦", "KD"),
        ("14C", "AC"),
        ("♠10", "10S"),
        ("♥\ufe0fq", "QH"),
        ("d14", "AD"),
        ("CT", "10C"),
        ("7♦\ufe0f", "7D"),
        ("A♣\ufe0e", "AC"),
        ("\ufeff6S", "6S"),
        ("\N{CYRILLIC CAPITAL LETTER VE}♠", "JS"),
        ("\N{CYRILLIC SMALL LETTER DE}h", "QH"),
        ("\N{CYRILLIC CAPITAL LETTER KA}D", "KD"),
        ("\N{CYRILLIC CAPITAL LETTER TE}C", "AC"),
        ("\N{CYRILLIC SMALL LETTER TE}♣", "AC"),
    ],
)
def test_cards_are_read_leniently(written, meant):
    assert str(Card.parse(written)) == meant
    assert str(Move.parse(f"  DeFend\t{written}\r\n")) == f"defend {meant}"


@pytest.mark.parametrize(
    "hand", ["7H 10D", "7h,td", " 7♥\ufe0f ,  10♦\ufe0f,", "7H\n10D", ["7H", Card(10, "D")]]
)
def test_a_hand_is_read_with_commas_or_spaces_or_as_a_list(hand):
    game = Game.from_position(hands=[hand, "6S"], trump="♠")
    assert (game.hands[0], game.trump) == ((Card(7, "H"), Card(10, "D")), "S")


@pytest.mark.parametrize("written", ["s", "♠", "♠\ufe0f", "Spades"])
def test_a_suit_is_read_by_letter_symbol_or_name(written):
    assert str(Suit.parse(written)) == "S"


@pytest.mark.parametrize(
    "text", ["", "7", "H", "1H", "15H", "H1", "7X", "H7H", "HS", "7H 8H", "07H", 7, None]
)
def test_text_that_names_no_card_is_refused(text):
    with pytest.raises(NotationError, match="card"):
        Card.parse(text)


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ("", "attack 7S"),
        ("attack", "needs a card"),
        ("take 7H", "takes no card"),
        ("atack 7H", "did you mean 'attack'"),
        ("attack 7H 7D", "at most one card"),
        ("7H", "attack, defend"),
    ],
)
def test_text_that_names_no_move_is_refused_with_the_remedy(text, remedy):
    with pytest.raises(NotationError, match=remedy):
        Move.parse(text)


@pytest.mark.parametrize("action", [-1, 111, 1.0, True, "3", None])
def test_only_an_integer_in_range_is_an_action(action):
    with pytest.raises(IllegalMoveError, match="0 to 110"):
        Rules().move(action)


def test_cards_and_moves_equal_their_notation():
    assert "QS" in (Card.parse("q♠"),) and Card.parse("QS") != "QH"
    assert {Move.parse("attack 7s"): 1}["attack 7S"] == 1
