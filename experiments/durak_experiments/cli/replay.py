"""Step through a recorded game in the terminal or a browser, or write it as a GIF."""

import argparse

from durak_env import SettingError
from durak_env.files import require_new
from durak_experiments import table
from durak_experiments.cli.play import add_table_flags, web_settings
from durak_experiments.table.picking import pick_record


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("record", help="a record file")
    parser.add_argument("--game", type=int, default=1, metavar="N", help="of the file (default: 1)")
    parser.add_argument("--seat", type=int, help="show only what it knew (default: all cards)")
    parser.add_argument("--gif", metavar="FILE", help="write an animation; needs [render]")
    add_table_flags(parser)


def run(args: argparse.Namespace) -> None:
    settings = web_settings(args)
    if args.gif and args.web:
        raise SettingError("choose either --gif or --web")
    if args.web:
        settings |= {name: getattr(args, name) for name in ("game", "seat", "adviser", "pace")}
        table.serve(record=args.record, **settings)
    elif args.gif:
        record = pick_record(args.record, args.game)
        table.write_gif(record, require_new(args.gif), seat=args.seat, pace=args.pace)
        print(args.gif)
    else:
        table.replay(pick_record(args.record, args.game), args.seat)
