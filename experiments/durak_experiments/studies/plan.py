"""From a study's file to its runs. All of it is checked here, before any run starts."""

import dataclasses
import hashlib
import itertools
import json
import math
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from durak_agents.internal.models import CARD_NETWORK, recalls_alike
from durak_agents.internal.names import (
    Checksums,
    Origin,
    checksums,
    files_named,
    is_reference,
    pinned,
)
from durak_env import AgentLike, DurakError, Player, Rules, SettingError, checks, preset
from durak_experiments.arena.evaluation import evaluate
from durak_experiments.config_file import rule_fields
from durak_experiments.exploit import growth
from durak_experiments.records import read_records
from durak_experiments.studies.job import SOLVERS, Job
from durak_experiments.training.settings import (
    ALL_HISTORY,
    FLAT_NETWORK,
    TrainSettings,
    completed,
    games_by_rules,
    overlay,
)
from durak_experiments.training.train import rehearse

FORMAT_VERSION = 1
MAX_RUNS = 10_000
_TRIAL_GAMES = 20  # of each agent of a user's, before any training
_OF_FINISHED = ("agents", "exact", "eval_against", "eval_games", "temperature")


def jobs_of(study: Mapping[str, Any]) -> list[Job]:
    """Every run, with all methods' first seeds before any second one."""
    shared = _copied({key: value for key, value in study.items() if key != "methods"})
    if (version := shared.pop("version", FORMAT_VERSION)) != FORMAT_VERSION:
        raise SettingError(checks.unreadable_version("the study", version, FORMAT_VERSION))
    seeds = _seeds(shared.pop("seeds", 3))
    purpose = shared.pop("purpose", "evaluation")
    purpose = checks.choice("purpose", purpose, ("evaluation", "validation"))
    tasks = _by_name("tasks", _listed("tasks", shared.pop("tasks", [{}])), "preset", "durak")
    listed = list(map(_copied, _listed("methods", study.get("methods"))))
    lists = [dict(_leaves(method.pop("vary", {}), ())) for method in listed]
    count = sum(math.prod(map(len, own.values())) for own in lists)
    if len(seeds) * len(tasks) * count > MAX_RUNS:
        raise SettingError(f"a study may have {MAX_RUNS:,} runs: tasks times methods times seeds")
    varied = list(itertools.chain(*map(_varied, listed, lists)))
    methods = _by_name("methods", varied, "algo", "")

    rows: list[list[Job]] = []  # of the table, each with a job for every seed
    settings = []
    for method, own in methods.items():
        only, point = own.pop("tasks", [*tasks]), own.pop("vary")
        if not (isinstance(only, list) and only):
            raise SettingError(f"the tasks of method {method} must be a list of their names")
        for task in dict.fromkeys(_task_named(name, [*tasks]) for name in only):
            try:
                job, trained = _job(task, method, purpose, [shared, tasks[task], own])
                rows.append(_by_seed(dataclasses.replace(job, varied=point), seeds, own))
            except DurakError as error:
                raise type(error)(f"method {method} in task {task}: {error}") from None
            settings.append(trained)
    for task in tasks:
        _require_one_yardstick([row[0] for row in rows if row[0].task == task])
    tried: set[tuple[str, str]] = set()
    for row, trained in zip(rows, settings, strict=True):
        job = row[0]
        try:
            if trained is not None:
                rehearse(trained)
            elif job.agent is not None:
                row[:] = (dataclasses.replace(own, trial=_trial(own)) for own in row)
            for name in job.opponents:
                if (job.task, name) not in tried and Origin.of(name).files:
                    tried.add((job.task, name))
                    games, rules = min(job.eval_games, _TRIAL_GAMES), Rules.from_dict(job.rules)
                    evaluate("random", name, rules, games=games, seed=0, purpose="validation")
        except DurakError as error:
            raise type(error)(f"method {job.method} in task {job.task}: {error}") from None
    rows.sort(key=lambda row: [*tasks].index(row[0].task))
    return [job for of_one_seed in itertools.zip_longest(*rows) for job in of_one_seed if job]


def _copied(table: Mapping[str, Any]) -> dict[str, Any]:
    """A copy as plain data. Only `agents` may hold objects, which are not copied."""
    agents = {key: value for key, value in table.items() if key == "agents"}
    try:
        plain = json.dumps({**table, **dict.fromkeys(agents)}, allow_nan=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise SettingError(
            f"a study holds only what TOML can ({error}); name code as in 'my_file.py:learn'"
        ) from None
    return dict(json.loads(plain)) | agents


def _by_seed(job: Job, seeds: list[int], method: dict[str, Any]) -> list[Job]:
    if "agents" not in method:
        seeds = seeds[:1] if job.algo == "cfr+" else seeds  # It has no randomness.
        return [dataclasses.replace(job, seed=seed) for seed in seeds]
    agents = method["agents"]
    if not (isinstance(agents, list | tuple) and len(agents) == len(seeds)):
        raise SettingError(f"agents must be a list of {len(seeds)}, one for each of the seeds")
    return [_with_agent(job, seed, agent) for seed, agent in zip(seeds, agents, strict=True)]


def _with_agent(job: Job, seed: int, agent: AgentLike) -> Job:
    if isinstance(agent, os.PathLike):  # As bare text, a folder could pass for a built-in agent.
        agent = os.fspath(agent) if Path(agent).is_absolute() else f"./{os.fspath(agent)}"
    if not isinstance(agent, str):
        settings = job.settings | {"agent": Player(agent, Rules.from_dict(job.rules)).name}
        return dataclasses.replace(job, seed=seed, settings=settings, agent_object=agent)
    settings = job.settings | {"agent": pinned(agent)}
    return dataclasses.replace(job, seed=seed, settings=settings, files=_files_of([agent]))


def _trial(job: Job) -> str | None:
    """Try a finished agent. If it is a user's code, give a checksum of the moves that it made."""
    is_code = job.agent_object is None and Origin.of(job.agent).kind in ("python", "program")
    with tempfile.TemporaryDirectory() as folder:
        rules, path = Rules.from_dict(job.rules), Path(folder, "games.jsonl")
        games = _TRIAL_GAMES if is_code else 1
        evaluate(job.agent, "random", rules, games=games, seed=0, purpose="training", records=path)
        moves = [record.game.to_dict()["moves"] for record in read_records(path)]
    return hashlib.sha256(json.dumps(moves).encode()).hexdigest() if is_code else None


def _seeds(given: Any) -> list[int]:
    if not isinstance(given, list):
        return list(range(checks.integer("seeds, unless it is a list,", given, 1, MAX_RUNS)))
    seeds = [checks.integer("a seed", seed, 0, 2**32 - 1) for seed in given]
    if not seeds or len(set(seeds)) < len(seeds):
        raise SettingError("seeds must be a count, or a list of different numbers")
    return seeds


def _listed(kind: str, given: Any) -> list[dict[str, Any]]:
    tables = list(given) if isinstance(given, list | tuple) else []
    if not (tables and all(isinstance(table, dict) for table in tables)):
        raise SettingError(f"a study needs one or more {kind}, each headed [[{kind}]]")
    return tables


def _by_name(
    kind: str, tables: list[dict[str, Any]], stand_in: str, default: str
) -> dict[str, dict[str, Any]]:
    named, folders = {}, set()
    for table in tables:
        name = table.pop("name", table.get(stand_in, default))
        if not (isinstance(name, str) and name.strip() and len(name) <= 200):
            raise SettingError(f"each of the {kind} needs a name of up to 200 characters")
        if (folder := Job.folder_name(name)) in folders:
            raise SettingError(f"two {kind} are named like {checks.quoted(name)}; rename one")
        named[name.strip()] = table
        folders.add(folder)
    return named


def _task_named(name: Any, tasks: list[str]) -> str:
    for task in tasks:
        if isinstance(name, str) and name.strip().lower() == task.lower():
            return task
    raise SettingError(checks.unknown("task", name, tasks))


def _varied(
    method: dict[str, Any], lists: dict[tuple[str, ...], list[Any]]
) -> Iterator[dict[str, Any]]:
    """A method for each combination of the `lists` of values, which its `vary` then records."""
    for values in itertools.product(*lists.values()):
        own = _copied(method)
        for (*parents, key), value in zip(lists, values, strict=True):
            table = own
            for parent in parents:
                table = table.setdefault(parent, {}) if isinstance(table, dict) else table
            if not isinstance(table, dict) or key in table:
                raise SettingError(f"{key} is both set and varied; leave one out")
            table[key] = value
        own["vary"] = None
        if lists:
            name = method.get("name", method.get("algo", ""))
            changes = (f"{path[-1]}={value}" for path, value in zip(lists, values, strict=True))
            own["name"] = f"{name} {' '.join(changes)}"
            point = dict(zip(map(".".join, lists), values, strict=True))
            own["vary"] = {"method": str(name), "values": point}
        yield own


def _leaves(table: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], list[Any]]]:
    if isinstance(table, dict):
        for key, value in table.items():
            yield from _leaves(value, (*path, key))
    elif path and isinstance(table, list) and table:
        yield path, table
    else:
        raise SettingError("vary takes lists of values, as in vary.learning_rate = [0.001, 0.003]")


def _job(
    task: str, method: str, purpose: str, layers: list[dict[str, Any]]
) -> tuple[Job, TrainSettings | None]:
    layers = [dict(layer) for layer in layers]
    for layer in layers:
        if "seed" in layer:
            raise SettingError("a study sets each run's seed; list them at the top, as seeds")
        if "preset" in layer:
            own = rule_fields(layer.get("rules", {}))
            layer["rules"] = preset(layer.pop("preset")).to_dict() | own
    given = overlay(layers)
    wanted = given.pop("exact", None)
    is_exact = None if wanted is None else checks.flag("exact", wanted)
    if (temperature := given.pop("temperature", None)) is not None:
        temperature = checks.number("temperature", temperature, 0, 1000)
    algo = str(given.get("algo", "")).strip().lower()
    is_finished = "agents" in layers[-1]
    if any("agents" in layer for layer in layers[:-1]):
        raise SettingError("agents belong to one method; move them under its [[methods]]")
    if algo in SOLVERS and not is_finished:
        for key in sorted(layers[-1].keys() - {"algo", "iterations"}):
            raise SettingError(f"{algo} has no use for {key}; its one setting is iterations")
        if is_exact is False:
            raise SettingError(f"{algo} is measured only exactly; leave out exact = false")
        _require_known(given)
        rules = Rules.from_dict(given["rules"])
        growth.require_small(rules)
        iterations = checks.integer("iterations", given.get("iterations", SOLVERS[algo]), 1, 2**40)
        settings = {"algo": algo, "iterations": iterations, "rules": rules.to_dict()}
        return Job(task, method, 0, settings, rules.to_dict(), purpose), None

    if is_finished:
        for key in sorted(layers[-1].keys() - _OF_FINISHED):
            raise SettingError(f"its agents are not trained, so it has no use for {key}")
        _require_known(given.keys() - {"agents"})
        used = given.keys() & {"rules", "tables", "eval_against", "eval_games"}
        # Only the rules and the scoring are read from these. This network allows any tables.
        given = {key: given[key] for key in used} | {"network": CARD_NETWORK}
    elif "algo" not in given:
        raise SettingError('it needs an algo, as in algo = "mmd", or a list of finished agents')
    elif algo == "selfplay" and "init" not in given:
        given.setdefault("network", FLAT_NETWORK)  # that of the methods beside it
    trained = completed(TrainSettings.from_dict(given))
    if "history" not in given and _should_recall(trained):
        trained = completed(TrainSettings.from_dict(given | {"history": ALL_HISTORY}))
    rules = games_by_rules(trained)[0][0]
    is_exact = is_exact is not False and _is_small(rules, must=bool(is_exact))
    opponents = [] if is_exact and "eval_against" not in given else trained.eval_against
    if not (is_exact or opponents):
        raise SettingError("nothing would be measured; name some agents as eval_against")
    job = Job(
        task,
        method,
        seed=0,
        settings={"rules": rules.to_dict(), "eval_games": trained.eval_games},
        rules=rules.to_dict(),
        purpose=purpose,
        exact=is_exact,
        opponents=[*dict.fromkeys(map(pinned, opponents))],
        eval_games=trained.eval_games,
        temperature=temperature,
        # Q-values have no scale in common with logits, so they take only their own method's.
        q_temperature=temperature if "temperature" in layers[-1] else None,
        opponent_files=_files_of(opponents),
        has_default_history="history" not in given,
        named_opponents=list(opponents),
    )
    if is_finished:
        return job, None
    # Its snapshots are measured afterwards, so that measuring takes none of its time.
    stored = dataclasses.replace(trained, eval_against=(), curve_games=1).to_dict()
    files, games = _training_files(stored), trained.curve_games
    return dataclasses.replace(job, settings=stored, files=files, curve_games=games), trained


def _require_known(keys: Iterable[str]) -> None:
    """A method that trains nothing leaves the shared settings to others, but not a misspelt one."""
    known = [setting.name for setting in dataclasses.fields(TrainSettings)]
    for key in sorted(set(keys) - {"iterations", *known}):
        raise SettingError(checks.unknown("setting", key, known))


def _should_recall(settings: TrainSettings) -> bool:
    """The methods' theory assumes perfect recall. The flat network gets it wherever it can then be
    measured exactly, which takes a walk over every history.
    """
    tables = [rules for rules, _ in games_by_rules(settings)]
    is_new_and_flat = settings.init is None and settings.network in (None, FLAT_NETWORK)
    return is_new_and_flat and recalls_alike(tables) and _is_small(tables[0], merged=False)


def _training_files(settings: dict[str, Any]) -> Checksums:
    code = (settings.get(key, "") for key in ("algo", "network", "features", "reward"))
    data = [settings[key] for key in ("records", "starts") if key in settings]
    # With records, the teacher is only a name in them.
    roles = ("init",) if "records" in settings else ("init", "teacher")
    agents = [*settings["opponents"], *(settings[key] for key in roles if key in settings)]
    named = {text: files_named(text) for text in (*filter(is_reference, code), *data)}
    return checksums(named) | _files_of(agents)


def _files_of(agents: Iterable[str]) -> Checksums:
    return {text: own for name in agents for text, own in Origin.of(name).files.items()}


def _is_small(rules: Rules, must: bool = False, merged: bool = True) -> bool:
    try:
        growth.require_small(rules, merged)
    except SettingError:
        if must:
            raise
        return False
    return True


def _require_one_yardstick(jobs: list[Job]) -> None:
    for job in jobs:
        if job.rules != jobs[0].rules:
            raise SettingError(
                f"{job.method} and {jobs[0].method} play by different rules in task {job.task}, "
                "so their figures would not compare; give each set of rules a task of its own"
            )
