"""What each consideration is worth to `expert`, in ranks: a king is worth one more than a queen.

Each has a value for six stages: two players still in, with a talon and then without; more players,
with and without; and more players in teams, with and without. They were fitted on validation deals,
against `greedy` and in self-play.
"""

# Parting with a trump, beside a plain ace.
TRUMP = 7.9, 13.8, 9.0, 21.7, 14.4, 45.3  # the ten
TRUMP_RANK = 0.3, 0.9, 0.8, 1.8, 1.0, 1.2  # each rank above it
TRUMP_PER_DRAW = 0.9, 0.1, 1.0, 0.2, 1.9, 0.3  # each card in the talon

# Choosing a lead.
LEAD_PAIR = 1.3, 11.2, 1.9, 0.0, 2.5, -0.4  # each other plain card of the rank in hand
LEAD_WEAK_SUIT = 4.6, -0.8, -2.2, -6.3, -0.8, 3.1  # the defender has no plain answer
LEAD_UNBEATABLE = 3.2, 12.6, 0.6, 11.1, -0.6, 7.8  # the defender has no answer
LEAD_MATCHED = -5.1, -10.0, -5.9, -3.3, -8.1, -5.3  # the defender holds the rank too

# Adding a card rather than passing.
THROW_IN = 7.8, 20.5, 6.0, 14.5, 17.7, 48.3  # while the defender fights
THROW_UNBEATABLE = -0.1, 11.8, 2.8, 16.3, 8.3, 8.0  # and has no answer
THROW_AT_ONCE = -5.8, 4.6, -5.1, 0.1, -18.9, -16.4  # before the last card is answered
THROW_AFTER_TAKE = 0.2, 18.0, 0.9, 13.7, 1.7, 10.5  # once the defender has taken
THROW_PAIR = -2.2, 1.9, -2.1, 5.9, 1.4, 9.2  # each other plain card of the rank in hand
THROW_LAST = 16.6, 9.3, 18.1, 7.7, 22.9, 11.6  # divided by the cards in hand

# Answering rather than taking.
TRANSFER_ON = 10.7, 29.8, 13.3, 38.5, 42.1, 130.4  # by a transfer
BEAT = 14.4, 37.8, 9.4, 29.0, 32.4, 88.9  # by beating the card
BEAT_TABLE = 2.8, 1.9, 2.8, 2.3, 3.7, -0.4  # each card already beaten
BEAT_JUNK = 0.3, 0.4, 0.4, -0.2, 0.1, 0.0  # each rank that the card is below a plain ace
BEAT_LAST = -9.4, 11.4, 4.7, 20.0, 11.3, 72.7  # divided by the cards that may yet need beating
BEAT_PAIR = -1.1, -5.2, 3.4, 2.4, 6.6, 2.4  # each other plain card of the rank in hand
BEAT_OPEN_RANK = -10.2, -27.4, -13.7, -26.1, -30.5, -38.4  # someone can throw in the new rank
