"""Chart a recorded game and list its costliest moves, or rank the moves of a typed position."""

import argparse
import json
import sys

from durak_env import Rules, SettingError
from durak_env.files import require_new
from durak_experiments.analysis import analyse, position_view, rank_moves, report
from durak_experiments.analysis.adviser import strongest
from durak_experiments.analysis.review import FORMAT_VERSION
from durak_experiments.cli.rule_flags import add_rule_flags, given_rules
from durak_experiments.reports.files import picture_format
from durak_experiments.table.picking import pick_record

_OF_A_RECORD = ("game", "seat", "top", "chart")
_OF_A_POSITION = ("hand", "talon", "counts", "table", "discards", "known", "attacker", "taken")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--adviser", default=strongest(), metavar="AGENT", help="estimates (default: %(default)s)"
    )
    parser.add_argument("--seed", type=int, default=0, help="of the adviser (default: 0)")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")

    group = parser.add_argument_group("a record")
    group.add_argument("record", nargs="?", help="a record file")
    group.add_argument("--game", type=int, metavar="N", help="of the file (default: 1)")
    group.add_argument("--seat", type=int, help="list only this seat's moves")
    group.add_argument("--top", type=int, metavar="N", help="moves to list (default: 5)")
    group.add_argument("--chart", metavar="FILE", help="a .png, .svg or .pdf; needs [render]")

    group = parser.add_argument_group(
        "a position", "You are seat 0, and to play. --trump takes the face-up card, as in 6S."
    )
    group.add_argument("--hand", metavar="CARDS", help="yours, as in '7H 9D AS'")
    group.add_argument("--counts", type=_counts, help="the other hands' sizes, clockwise: 6,4")
    group.add_argument("--table", help="the attacks, with what beat them: '7H/8H 8C'")
    group.add_argument("--discards", metavar="CARDS", help="every card that has left the game")
    group.add_argument("--talon", type=int, metavar="N", help="its size, to have the rest checked")
    group.add_argument(
        "--known", action="append", type=_known, metavar="SEAT:CARDS", help="as in '1:7H 7D'"
    )
    group.add_argument("--attacker", type=int, metavar="SEAT", help="if the table leaves it open")
    group.add_argument("--taken", action="store_true", default=None, help="the defender has taken")
    add_rule_flags(parser)


def _counts(text: str) -> list[int]:
    words = text.replace(",", " ").split()
    if not words or not all(word.isdecimal() for word in words):
        raise argparse.ArgumentTypeError(f"write the sizes as in 6,4, not {text!r}")
    return list(map(int, words))


def _known(text: str) -> tuple[int, str]:
    seat, _, cards = text.partition(":")
    if not seat.strip().isdecimal():
        raise argparse.ArgumentTypeError(f"write a seat and cards as in '1:7H 7D', not {text!r}")
    return int(seat), cards


def run(args: argparse.Namespace) -> None:
    if args.record is None:
        _refuse(args, _OF_A_RECORD, "needs a record file")
        result = _position(args)
    else:
        _refuse(args, (*_OF_A_POSITION, *given_rules(args)), "is for a position, not for a record")
        result = _record(args)
    print(result.encode(sys.stdout.encoding, "replace").decode(sys.stdout.encoding))


def _refuse(args: argparse.Namespace, names: tuple[str, ...], reason: str) -> None:
    for name in names:
        if getattr(args, name) is not None:
            raise SettingError(f"--{name.replace('_', '-')} {reason}")


def _record(args: argparse.Namespace) -> str:
    record = pick_record(args.record, 1 if args.game is None else args.game)
    if args.chart:
        picture_format(args.chart)
        require_new(args.chart)
    analysis = analyse(record, args.adviser, seed=args.seed, progress=True)
    count = 5 if args.top is None else args.top
    costly = analysis.costliest(count, args.seat)
    if args.chart:
        analysis.chart(args.chart, count=count, seat=args.seat)
    if args.json:
        return json.dumps(analysis.to_dict() | {"costliest": [v.number for v in costly]}, indent=2)
    return analysis.report(count, args.seat)


def _position(args: argparse.Namespace) -> str:
    fields = given_rules(args)
    trump = fields.pop("trump", None)
    if None in (args.hand, args.counts, trump):
        raise SettingError("give a record file, or a position with --hand, --trump and --counts")
    known: dict[int, str] = {}
    for seat, cards in args.known or ():
        known[seat] = f"{known.get(seat, '')} {cards}"
    view = position_view(
        Rules.from_dict({"players": len(args.counts) + 1} | fields),
        hand=args.hand,
        trump=trump,
        counts=args.counts,
        table=args.table or "",
        discards=args.discards or "",
        known=known,
        attacker=args.attacker,
        taken=bool(args.taken),
        talon=args.talon,
    )
    ranking = rank_moves(view, args.adviser, seed=args.seed)
    if args.json:
        moves = [ranked.to_dict() for ranked in ranking]
        stored = {"version": FORMAT_VERSION, "adviser": args.adviser, "moves": moves}
        return json.dumps(stored, indent=2)
    return f"{view}\n\n{report.ranking_report(ranking, args.adviser, view.rules)}"
