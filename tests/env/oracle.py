"""A second reading of the rules in plain Python, against which the engine is tested.

It shares no code with the engine. A card is its notation ("10H"), a hand is a set and a move is
its notation ("attack 10H"). It does not shuffle: it starts from hands and a talon that it is given.
"""

RANKS = ["2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A"]
SUITS = ["S", "H", "D", "C"]


def rank(card):
    return RANKS.index(card[:-1])


def suit(card):
    return card[-1]


def deck_of(rules):
    """Every card of these rules, suit by suit and from the lowest rank up."""
    top_ranks = RANKS[-(rules.deck // rules.suits) :]
    return [r + s for s in SUITS[: rules.suits] for r in top_ranks]


def beats(card, other, trump):
    if suit(card) == suit(other):
        return rank(card) > rank(other)
    return suit(card) == trump


def holder_of_lowest_trump(hands, trump):
    """The seat that must lead, or None if nobody holds a trump."""
    held = [(rank(c), seat) for seat, hand in enumerate(hands) for c in hand if suit(c) == trump]
    return min(held)[1] if held else None


class Oracle:
    """One game, from the start of a bout.

    `talon` is listed from the top. `shown` is the last card dealt when the deal leaves no talon.
    """

    def __init__(self, rules, hands, talon, trump, attacker, *, first_bout=True, shown=None):
        self.rules = rules
        self.hands = [set(hand) for hand in hands]
        self.talon = list(talon)
        self.trump = trump
        self.trump_card = self.talon[-1] if self.talon else shown
        self.discards = set(deck_of(rules)).difference(self.talon, *self.hands)
        self.still_in = {seat for seat, hand in enumerate(self.hands) if hand}
        # The cards that everyone has seen go into each hand, or stay in it.
        self.seen_in_hand = [hand & {shown} for hand in self.hands]
        self.first_bout = first_bout
        self.bouts = 0
        self.history = []
        self.endings = []  # "beaten off" or "taken", for each finished bout
        self.is_over = self.truncated = False
        self.durak = None
        self.clear_table()
        opponents = [s for s in self.clockwise_from(attacker) if s not in self.team_of(attacker)]
        self.give_the_attack_to(attacker, opponents[0])

    # Who sits where

    def clockwise_from(self, seat):
        """The seats that are still in, starting at `seat`."""
        players = self.rules.players
        around = [(seat + steps) % players for steps in range(players)]
        return [other for other in around if other in self.still_in]

    def next_in(self, seat):
        return self.clockwise_from(seat + 1)[0]

    def team_of(self, seat):
        everyone = range(self.rules.players)
        return [s for s in everyone if (s - seat) % 2 == 0] if self.rules.teams else [seat]

    def next_of_team(self, seat):
        return next(s for s in self.clockwise_from(seat + 1) if s in self.team_of(seat))

    def after_a_transfer(self):
        """Who would defend next."""
        return self.next_of_team(self.attacker) if self.rules.teams else self.next_in(self.defender)

    def throwers(self):
        """Who may throw in, in the order of asking."""
        everyone = [seat for seat in self.clockwise_from(self.attacker) if seat != self.defender]
        neighbour = self.next_in(self.defender)
        if self.rules.teams:
            everyone = [seat for seat in everyone if seat in self.team_of(self.attacker)]
            neighbour = self.next_of_team(self.attacker)
        allowed = {
            "all": everyone,
            "neighbours": [self.attacker, neighbour],
            "attacker": [self.attacker],
            "none": [],
        }[self.rules.throwers]
        return [seat for seat in everyone if seat in allowed]

    # The table

    def table(self):
        return self.attacks + self.defences

    def unbeaten(self):
        return self.attacks[len(self.defences) :]

    def limit_against(self, seat):
        """How many attacking cards the bout may hold if `seat` becomes the defender now."""
        limits = [len(self.hands[seat])]
        if self.rules.max_attacks is not None:
            limits.append(self.rules.max_attacks)
        if self.rules.five_card_limit == "first_bout" and self.first_bout:
            limits.append(5)
        if self.rules.five_card_limit == "first_discard" and not self.discards:
            limits.append(5)
        return min(limits)

    def room(self):
        return self.limit - len(self.attacks)

    # What may be played

    def legal_moves(self):
        if self.is_over:
            return set()
        hand = self.hands[self.to_play]
        if self.to_play == self.defender:
            defences = {f"defend {c}" for c in hand if beats(c, self.unbeaten()[0], self.trump)}
            return defences | self.transfers() | {"take"}
        if not self.attacks:
            return {f"attack {card}" for card in hand}
        ranks_on_table = {rank(card) for card in self.table()}
        fitting = {card for card in hand if rank(card) in ranks_on_table and self.room() > 0}
        return {f"attack {card}" for card in fitting} | {"pass"}

    def transfers(self):
        if self.rules.variant != "perevodnoy" or self.defences:
            return set()
        if self.first_bout and not self.rules.first_bout_transfer:
            return set()
        matching = {c for c in self.hands[self.defender] if rank(c) == rank(self.attacks[0])}
        next_limit = self.limit_against(self.after_a_transfer())
        moves = set()
        if len(self.attacks) + 1 <= next_limit:
            moves |= {f"transfer {card}" for card in matching}
        may_show = self.rules.show_trump and not self.has_shown
        if may_show and self.trump in map(suit, matching) and len(self.attacks) <= next_limit:
            moves.add("show")
        return moves

    # Playing

    def play(self, move):
        assert move in self.legal_moves(), f"{move} is not among {sorted(self.legal_moves())}"
        seat = self.to_play
        self.history.append((seat, move))
        kind, _, card = move.partition(" ")
        self.hands[seat].discard(card)
        self.seen_in_hand[seat].discard(card)
        if kind == "attack":
            self.attacks.append(card)
            self.volley_open = True
        elif kind == "defend":
            self.defences.append(card)
            if not self.unbeaten():
                self.start_asking()
        elif kind == "transfer":
            self.attacks.append(card)
            self.pass_the_attack_on()
        elif kind == "show":
            self.has_shown = True
            self.seen_in_hand[seat].add(RANKS[rank(self.attacks[0])] + self.trump)
            self.pass_the_attack_on()
        elif kind == "take":
            self.has_taken = True
            self.start_asking()
        else:
            self.say_pass(seat)

    def clear_table(self):
        self.attacks, self.defences = [], []
        self.has_taken = self.has_shown = self.volley_open = False
        self.to_ask, self.passed = [], set()

    def give_the_attack_to(self, seat, defender=None):
        self.attacker = self.to_play = seat
        self.defender = self.next_in(seat) if defender is None else defender
        self.limit = self.limit_against(self.defender)

    def pass_the_attack_on(self):
        self.give_the_attack_to(self.defender, self.after_a_transfer())
        self.volley_open = True

    def say_pass(self, seat):
        ends_a_volley, self.volley_open = self.volley_open, False
        if ends_a_volley and not self.has_taken:
            self.to_play, self.passed = self.defender, set()
        else:
            self.passed.add(seat)
            self.ask_the_next()

    def start_asking(self):
        nobody_may = self.has_taken and not self.rules.throw_after_take
        self.to_ask = [] if nobody_may else self.throwers()
        self.passed = set()
        self.ask_the_next()

    def ask_the_next(self):
        while self.to_ask:
            seat = self.to_ask.pop(0)
            if self.hands[seat] and self.room() > 0:
                self.to_play = seat
                return
        self.end_bout()

    # After a bout

    def end_bout(self):
        if self.has_taken:
            self.hands[self.defender].update(self.table())
            self.seen_in_hand[self.defender].update(self.table())
        else:
            self.discards.update(self.table())
        self.endings.append("taken" if self.has_taken else "beaten off")
        self.clear_table()
        self.refill()
        self.still_in = {seat for seat in self.still_in if self.hands[seat]}
        self.bouts += 1
        self.first_bout = False

        if self.still_in and self.still_in <= set(self.team_of(min(self.still_in))):
            self.finish(durak=min(self.still_in))
        elif not self.still_in:
            self.finish(durak=None if self.rules.draws else self.defender)
        elif self.bouts == self.rules.max_bouts:
            self.truncated = True
            self.finish(durak=None)
        elif self.rules.teams:
            self.rotate_the_teams()
        elif self.endings[-1] == "beaten off" and self.defender in self.still_in:
            self.give_the_attack_to(self.defender)
        else:
            self.give_the_attack_to(self.next_in(self.defender))

    def rotate_the_teams(self):
        attackers, defenders = self.next_of_team(self.attacker), self.next_of_team(self.defender)
        if self.endings[-1] == "taken":
            self.give_the_attack_to(attackers, defenders)
        elif self.defender in self.still_in:
            self.give_the_attack_to(self.defender, attackers)
        else:
            self.give_the_attack_to(defenders, attackers)

    def refill(self):
        others = [seat for seat in self.clockwise_from(self.attacker) if seat != self.defender]
        for seat in [*others, self.defender]:
            while self.talon and len(self.hands[seat]) < self.rules.hand_size:
                card = self.talon.pop(0)
                self.hands[seat].add(card)
                if not self.talon:
                    self.seen_in_hand[seat].add(card)

    def finish(self, durak):
        self.is_over, self.durak, self.to_play = True, durak, None

    def rewards(self):
        players = self.rules.players
        if self.durak is None:
            return [0.0] * players
        if self.rules.teams:
            return [-1.0 if seat in self.team_of(self.durak) else 1.0 for seat in range(players)]
        return [-1.0 if seat == self.durak else 1 / (players - 1) for seat in range(players)]
