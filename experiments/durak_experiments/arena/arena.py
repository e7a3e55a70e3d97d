"""`Arena`: plays tables of games for an evaluation, a test, a tournament or a benchmark."""

import contextlib
import dataclasses
import functools
import hashlib
import itertools
import os
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, TypedDict

from threadpoolctl import threadpool_limits
from tqdm import tqdm

import durak_env
from durak_agents.internal.names import identity_of, trusted
from durak_agents.internal.play import MAX_TIME_LIMIT, TIME_LIMIT
from durak_env import PURPOSES, AgentError, Positions, Rules, SettingError, checks
from durak_env.files import user_path
from durak_env.secrecy import secret_seed
from durak_experiments.arena.playing import plan as plans
from durak_experiments.arena.playing.entrants import Entrant
from durak_experiments.arena.playing.journal import Journal
from durak_experiments.arena.playing.recheck import PlayAll, Recheck
from durak_experiments.arena.playing.referee import Referee
from durak_experiments.arena.playing.schedule import Chunk, Played, Table, Terms
from durak_experiments.arena.playing.transcripts import Transcripts
from durak_experiments.arena.workers import cluster
from durak_experiments.arena.workers.local import LocalWorker
from durak_experiments.arena.workers.pool import Pool
from durak_experiments.arena.workers.serving import GamesTask
from durak_experiments.arena.workers.threads import ThreadWorker
from durak_experiments.reports.text import printable

MAX_WORKERS = 256

# None is the public deals, or fresh ones if a user's code or program plays.
Seed = int | Literal["fresh", "public"] | None


class RunOptions(TypedDict, total=False):
    """How games are played. Only the last four can change a result."""

    workers: int | None  # processes; by default one, or with `ray` one for each free CPU
    concurrency: int | None  # games at once in this process, for agents that wait on a server
    ray: str | None  # the address of a Ray cluster to play on
    progress: bool  # show a bar on standard error
    records: str | os.PathLike[str] | None  # a new file for every game; `.gz` compresses it
    out: str | os.PathLike[str] | None  # a new folder for the journal and the reports
    resume: bool  # go on with the run in `out`
    trust_agents: bool  # resume even if they seem to have changed, and play no game again to see
    purpose: str  # "validation" for tuning, "training" for records to learn from
    time_limit: float | None  # seconds for a move by a user's bot; None runs Python ones unguarded
    forfeits: bool  # whether a bot that fails loses that game, in place of stopping the run


class Arena(contextlib.ExitStack):
    """A context: on leaving it, every process has ended and every file is closed.

    If it is `guarded`, then by default a bot that fails or hangs costs only itself.
    """

    def __init__(
        self,
        entrants: Sequence[Entrant],
        options: RunOptions,
        starts: Positions | None = None,
        critic: Entrant | None = None,
        guarded: bool = False,
    ) -> None:
        super().__init__()
        # As an entrant, the critic travels to workers and is checked on resuming like the others.
        entrants = entrants if critic is None else [*entrants, critic]
        for name in options.keys() - RunOptions.__annotations__:
            raise SettingError(checks.unknown("option", name, RunOptions.__annotations__))
        time_limit = options.get("time_limit", TIME_LIMIT if guarded else None)
        self._workers, self._concurrency = (
            None if count is None else checks.integer(name, count, 1, MAX_WORKERS)
            for name in ("workers", "concurrency")
            for count in [options.get(name)]
        )
        self._ray = options.get("ray")
        if not isinstance(self._ray, str | None):
            raise SettingError(f"ray must be an address, as HOST:PORT, not {self._ray!r}")
        self._progress = checks.flag("progress", options.get("progress", False))
        self._records, self.out = (_path(name, options.get(name)) for name in ("records", "out"))
        self._resume = checks.flag("resume", options.get("resume", False))
        if self._resume and self.out is None:
            raise SettingError("only a run that has a folder can be resumed; name it with --out")
        self._trusting = checks.flag("trust_agents", options.get("trust_agents", False))
        purpose = checks.choice("purpose", options.get("purpose", "evaluation"), PURPOSES)
        if time_limit is not None:
            time_limit = checks.seconds("time_limit", time_limit, MAX_TIME_LIMIT)
        forfeits = checks.flag("forfeits", options.get("forfeits", guarded))
        if self._trusting:
            entrants = [dataclasses.replace(e, given=trusted(e.given)) for e in entrants]
        with contextlib.ExitStack() as held:
            self.earlier = plans.claim_plan(held, self.out) if self.out and self._resume else None
            if self.earlier:
                entrants = plans.as_begun(entrants, self.earlier)
            # Taken now, since an object may change once it is asked anything.
            self._identities = [identity_of(entrant.given) for entrant in entrants if self.out]
            self.push(held.pop_all())
        self.terms = Terms(
            tuple(entrants),
            purpose,
            time_limit,
            forfeits,
            recording=self._records is not None,
            starts=starts,
            critic=None if critic is None else len(entrants) - 1,
            hides_seed=not self.earlier or self.earlier["version"] >= 3,
            times_text="time_limit" in options,
        )
        self._drawn: int | None = None
        self._has_begun = False
        self._mentioned: set[tuple[int, str]] = set()
        self.referee = Referee(self.terms)
        self.callback(self.referee.close)

    def seed(self, given: Seed) -> int:
        """The seed of the run's tables, where the public one is 0."""
        return self.choose_seed(given, self.earlier and self.earlier["seeds"][0]) or 0

    def choose_seed(self, given: Seed, earlier: Any) -> int | None:
        """None for the public deals. A run that is resumed keeps its `earlier` choice."""
        if isinstance(given, str):
            if (word := given.strip().lower()) not in ("fresh", "public"):
                raise SettingError(
                    f"seed must be a whole number, fresh or public, not {checks.quoted(given)}"
                )
            if word == "public":
                return None
        elif given is not None:
            return checks.seed(given)
        if self.earlier and (given is None or earlier):
            return None if earlier is None else checks.seed(earlier)
        players = self.terms.entrants[: self.terms.critic]
        if given is not None or not all(entrant.is_ours for entrant in players):
            self._drawn = secret_seed()
        return self._drawn

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> Any:
        if isinstance(error, AgentError) and self._has_begun:
            if self.referee.session.transcripts:
                error.args = (
                    f"{error}; finished moves are kept, so go on with --resume {self.out}",
                )
            elif self._drawn is not None:
                error.args = (f"{error}; to repeat that, give the seed {self._drawn}",)
        return super().__exit__(kind, error, traceback)

    def play(
        self,
        tables: Sequence[Table],
        question: Any = None,
        enough: Callable[[Played], int | None] = lambda played: None,
        counted: int | None = None,
    ) -> Iterator[Played]:
        """Every chunk of the `tables` in order, whoever plays it and whenever.

        `enough` ends the run by returning how many deals of a chunk it needs. `question` is
        whatever else must not change when the run is resumed. The progress bar leaves out the
        tables after the first `counted`.
        """
        batched = [self.referee.admit(table) for table in tables]
        plan = self._plan(tables, batched, question)
        recheck, play_all = None, self._players()
        if self.out and self.earlier:
            plans.check_same(self.out, self.earlier, plan)
            entrants = self.terms.entrants
            plans.check_same_players(self.out, self.earlier, plan, entrants, self._trusting)
            if not self._trusting:
                costly = self.referee.text_agents
                recheck = Recheck(self.out, entrants, self._identities, costly, play_all)
            plan = self.earlier  # The journal is cut into that plan's chunks.
        journal = Journal(self, self.out, self._records, self.terms, plan, bool(self.earlier))
        if self.out and self.referee.text_agents:
            self.referee.session.transcripts = Transcripts(self, self.out)
            journal.keep()
        if self._resume and not self.earlier:
            warnings.warn(f"{self.out} holds no run yet, so one is begun", stacklevel=1)
        shown = tables[:counted]
        bar = self.enter_context(_progress_bar(sum(t.games for t in shown), self._progress))

        def count(played: Played) -> None:
            if played.chunk.index < len(shown):
                bar.update(len(played.duraks))

        finished, done, self._has_begun = False, 0, True
        for played, chunk in journal.replay(_chunks(tables, plan)):
            if recheck:
                recheck.check(played, chunk)
            finished, done = enough(played) is not None, done + 1
            count(played)
            yield played
        chunks = itertools.islice(_chunks(tables, plan), done, None)
        for played in () if finished else play_all(chunks):
            if (deals := enough(played)) is not None:
                played = played.first(deals)
            journal.add(played)
            self._mention_forfeits(played)
            count(played)
            yield played
            if deals is not None:
                return

    def _mention_forfeits(self, played: Played) -> None:
        """Each new kind at once, so that nobody waits an hour to learn that a bot is broken."""
        for _, entrant, cause, message in played.forfeits if self._progress else ():
            if (entrant, cause) not in self._mentioned:
                self._mentioned.add((entrant, cause))
                name = self.terms.entrants[entrant].name
                tqdm.write(printable(f"forfeit ({cause}): {name} {message}"), sys.stderr)

    def _players(self) -> PlayAll:
        has_processes = self._ray is not None or self._workers not in (None, 1)
        threads = self._concurrency or 1
        # Their transcripts are written here, move by move, so they play here.
        if self.referee.text_agents and self._ray is None:
            has_processes, threads = False, self._concurrency or self._workers or 1
        if has_processes and (threads > 1 or self.referee.text_agents):
            raise SettingError(
                "text agents and concurrency play in this process; leave out workers and ray, and "
                "give concurrency alone"
            )
        if not has_processes:
            self.enter_context(threadpool_limits(1, "blas"))
            if threads == 1:
                return lambda chunks: map(self.referee.play, chunks)
            pool = Pool(ThreadWorker, threads)
            self.callback(pool.close)
            return functools.partial(self.referee.play_at_once, pool.play)
        self.referee.close()
        task = GamesTask(self.terms)
        if self._ray is None:
            pool = Pool(lambda: LocalWorker(task), self._workers or 1)
        else:
            # An actor for which there is no CPU would wait for ever, and its chunk with it.
            free = self.enter_context(cluster.connected(self._ray))
            pool = Pool(lambda: cluster.RayWorker(task), min(self._workers or free, free))
        self.callback(pool.close)
        return pool.play

    def _plan(self, tables: Sequence[Table], batched: list[bool], question: Any) -> plans.Plan:
        terms = self.terms
        plan = {
            "version": plans.FORMAT_VERSION,
            "records": self.out and plans.place_of(self._records, self.out),
            "release": durak_env.__version__,
            "agents": [entrant.to_dict() for entrant in terms.entrants],
            "identities": self._identities,
            "rules": [rules.to_dict() for rules in dict.fromkeys(t.rules for t in tables)],
            "games": [table.games for table in tables],
            "seeds": [table.seed for table in tables],
            "tables": [[table.members, b] for table, b in zip(tables, batched, strict=True)],
            "limits": {"time_limit": terms.time_limit, "forfeits": terms.forfeits},
            "purpose": terms.purpose,
            "question": question,
        }
        if terms.starts is not None:
            plan["starts"] = _checksum(terms.starts)
        if tables[0].positions is not None:
            plan["starts"] = _checksum(tables[0].positions)
        if terms.critic is not None:
            plan["critic"] = terms.entrants[terms.critic].name
        if self.referee.text_agents:
            plan["wording"] = Rules.wording_version
        return plan


def _checksum(starts: Positions) -> str:
    return hashlib.sha256(starts.state().tobytes() + starts.tokens()[0].tobytes()).hexdigest()


def _chunks(tables: Sequence[Table], plan: plans.Plan) -> Iterator[Chunk]:
    before = 0
    for k, (table, (_, batched)) in enumerate(zip(tables, plan["tables"], strict=True)):
        yield from table.chunks(k, batched, "critic" in plan, before)
        before += table.games


def _path(name: str, value: Any) -> Path | None:
    if value is not None and not (isinstance(value, str | os.PathLike) and os.fspath(value)):
        raise SettingError(f"{name} must be a path, not {value!r}")
    return None if value is None else user_path(value)


def _progress_bar(games: int, shown: bool) -> "tqdm[Any]":
    # A log file should not get ten lines a second.
    pause = 0.1 if sys.stderr.isatty() else 10
    return tqdm(
        total=games, unit="game", disable=not shown, delay=1, leave=False, mininterval=pause
    )
