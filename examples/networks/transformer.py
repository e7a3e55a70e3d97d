"""A transformer over the history, for any deck and table. It needs only torch: copy it anywhere.

    durak train --network examples/networks/transformer.py:Transformer

Four queries sum up the position. They attend to each other and to the history's tokens, and with
what they find, each card of the deck gives the logits of its own moves and a guess at its holder.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

CARD_SETS = ("hand", "exposed", "to_beat", "unbeaten", "beaten", "defending", "discards")
FLAGS = ("volley_open", "taken", "trump_shown", "first_bout")
SEATS = 8  # at the largest table
TOKEN_VALUES = (11, SEATS, 15, 5)  # of its kind, seat, rank and suit
QUERIES = 4
CARD_FACTS, TABLE_FACTS = len(CARD_SETS) + 4, len(FLAGS) + 5 + SEATS


class Transformer(nn.Module):
    """`context` is how many of the newest tokens it reads, or True for all."""

    def __init__(
        self, layout: object, width: int = 32, heads: int = 2, layers: int = 1, context: int = 128
    ) -> None:
        super().__init__()
        self.reads_tokens = context
        self.card = nn.Sequential(nn.Linear(CARD_FACTS, width), nn.ReLU())
        self.table = nn.Linear(TABLE_FACTS, QUERIES * width)
        self.token = nn.Linear(sum(TOKEN_VALUES) + 2, width)
        layer = nn.TransformerDecoderLayer(
            width, heads, 2 * width, dropout=0.0, batch_first=True, norm_first=True
        )
        self.decoder = nn.TransformerDecoder(layer, layers)
        self.summary = mlp(QUERIES * width, 2 * width, width + 3)
        self.card_with_summary = nn.Linear(width, width)
        self.card_moves = nn.Linear(width, 3)  # attack, defend, transfer
        self.holder = nn.Linear(width, SEATS + 1)
        self.judge_card = nn.Sequential(nn.Linear(CARD_FACTS + 3, width), nn.ReLU())
        self.judge = mlp(width + TABLE_FACTS, 2 * width, SEATS)

    def forward(self, inputs: dict[str, Tensor]) -> dict[str, Tensor]:
        cards = self.card(card_facts(inputs))
        on_table = inputs["to_beat"] + inputs["unbeaten"] + inputs["beaten"] + inputs["defending"]
        sets = [inputs["hand"], on_table, inputs["known"].sum(1), inputs["discards"]]
        table = self.table(table_facts(inputs)).unflatten(1, (QUERIES, -1))
        queries = torch.stack(sets, dim=1) @ cards / 4 + table

        facts, is_padding = token_facts(inputs)
        read = self.decoder(queries, self.token(facts), memory_key_padding_mask=is_padding)

        summary = self.summary(read.flatten(1))
        cards = torch.relu(self.card_with_summary(cards) + summary[:, None, :-3])
        with_card = self.card_moves(cards).transpose(1, 2).flatten(1)
        holders, players = self.holder(cards), inputs["hand_sizes"].shape[1]
        return {
            "logits": torch.cat([with_card, summary[:, -3:]], dim=1),  # then show, take and pass
            "belief": torch.cat([holders[..., :players], holders[..., -1:]], dim=2),
        }

    def critic(self, inputs: dict[str, Tensor], hidden: dict[str, Tensor]) -> Tensor:
        """It sees every card, so it can do without the history."""
        hands, depth = hidden["other_hands"], hidden["talon_order"]
        drawn_soon = (depth > 0) / depth.clamp(min=1)
        secrets = torch.stack([hands[:, 0], hands[:, 1:].sum(1), drawn_soon], dim=2)
        cards = self.judge_card(torch.cat([card_facts(inputs), secrets], dim=2))
        values = self.judge(torch.cat([cards.sum(1) / 12, table_facts(inputs)], dim=1))
        return values[:, : hands.shape[1] + 1]


def token_facts(inputs: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
    """Each token one-hot, with whether its suit is trump and how new it is; and the padding."""
    tokens = inputs["tokens"]
    ages = inputs["token_lengths"][:, None] - torch.arange(tokens.shape[1], device=tokens.device)
    is_trump = pad(inputs["trump"], (1, 0)).gather(1, tokens[..., 3])
    numbers = torch.stack([is_trump, ages.clamp(min=1) ** -0.5], dim=2)
    offsets = tokens.new_tensor([sum(TOKEN_VALUES[:column]) for column in range(4)])
    one_hot = pad(numbers, (sum(TOKEN_VALUES), 0)).scatter(2, tokens + offsets, 1.0)
    return one_hot, ages <= 0


def card_facts(inputs: dict[str, Tensor]) -> Tensor:
    """(batch, deck, CARD_FACTS). Cards run suit by suit, from the lowest rank."""
    hand, suits = inputs["hand"], inputs["trump"].shape[1]
    ranks = hand.shape[1] // suits
    is_trump = inputs["trump"][..., None].expand(-1, -1, ranks).flatten(1)
    height = torch.linspace(-1, 1, ranks, device=hand.device).repeat(suits).expand_as(hand)
    rank_held = hand.unflatten(1, (suits, ranks)).sum(1).repeat(1, suits) / 2
    facts = [is_trump, height, rank_held, inputs["known"].sum(1)]
    return torch.stack(facts + [inputs[name] for name in CARD_SETS], dim=2)


def table_facts(inputs: dict[str, Tensor]) -> Tensor:
    """(batch, TABLE_FACTS). Seat 0 is the observer's."""
    talon, sizes = inputs["talon_size"], inputs["hand_sizes"]
    facts = [talon / 24, (talon == 0).float(), inputs["room"] / 6]
    facts += [inputs["attacker"][:, 0], inputs["defender"][:, 0], *(inputs[name] for name in FLAGS)]
    held = pad(sizes / 6, (0, SEATS - sizes.shape[1]))
    return torch.cat([torch.stack(facts, dim=1), held], dim=1)


def mlp(inputs: int, width: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, outputs))
