"""From a study's file to its runs. All of it is checked here, before any run starts."""

import dataclasses
import itertools
import json
import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from durak_agents.internal.names import (
    Checksums,
    Origin,
    checksums,
    files_named,
    is_reference,
    pinned,
)
from durak_env import DurakError, Rules, SettingError, checks, preset
from durak_experiments.arena.evaluation import evaluate
from durak_experiments.config_file import rule_fields
from durak_experiments.exploit import growth
from durak_experiments.studies.job import SOLVERS, Job
from durak_experiments.training.settings import TrainSettings, completed, games_by_rules, overlay
from durak_experiments.training.train import rehearse

FORMAT_VERSION = 1
MAX_RUNS = 10_000
_TRIAL_GAMES = 20  # against each opponent of a user's, before any training


def jobs_of(study: Mapping[str, Any]) -> list[Job]:
    """Every run, with all methods' first seeds before any second one."""
    try:
        shared = json.loads(json.dumps(dict(study), allow_nan=False))
    except (TypeError, ValueError, RecursionError) as error:
        raise SettingError(
            f"a study holds only what TOML can ({error}); name code as in 'my_file.py:learn'"
        ) from None
    if (version := shared.pop("version", FORMAT_VERSION)) != FORMAT_VERSION:
        raise SettingError(checks.unreadable_version("the study", version, FORMAT_VERSION))
    seeds = _seeds(shared.pop("seeds", 3))
    purpose = shared.pop("purpose", "evaluation")
    purpose = checks.choice("purpose", purpose, ("evaluation", "validation"))
    tasks = _by_name("tasks", _listed("tasks", shared.pop("tasks", [{}])), "preset", "durak")
    listed = _listed("methods", shared.pop("methods", None))
    lists = [dict(_leaves(method.pop("vary", {}), ())) for method in listed]
    count = sum(math.prod(map(len, own.values())) for own in lists)
    if len(seeds) * len(tasks) * count > MAX_RUNS:
        raise SettingError(f"a study may have {MAX_RUNS:,} runs: tasks times methods times seeds")
    varied = list(itertools.chain(*map(_varied, listed, lists)))
    methods = _by_name("methods", varied, "algo", "")

    firsts, settings = [], []
    for method, own in methods.items():
        only = own.pop("tasks", [*tasks])
        if not (isinstance(only, list) and only):
            raise SettingError(f"the tasks of method {method} must be a list of their names")
        for task in dict.fromkeys(_task_named(name, [*tasks]) for name in only):
            try:
                job, trained = _job(task, method, purpose, [shared, tasks[task], own])
            except DurakError as error:
                raise type(error)(f"method {method} in task {task}: {error}") from None
            firsts.append(job)
            settings.append(trained)
    for task in tasks:
        _require_one_yardstick([job for job in firsts if job.task == task])
    tried: set[tuple[str, str]] = set()
    for job, trained in zip(firsts, settings, strict=True):
        try:
            if trained is not None:
                rehearse(trained)
            for name in job.opponents:
                if (job.task, name) not in tried and Origin.of(name).files:
                    tried.add((job.task, name))
                    games, rules = min(job.eval_games, _TRIAL_GAMES), Rules.from_dict(job.rules)
                    evaluate("random", name, rules, games=games, seed=0, purpose="validation")
        except DurakError as error:
            raise type(error)(f"method {job.method} in task {job.task}: {error}") from None
    firsts.sort(key=lambda job: [*tasks].index(job.task))
    return [
        dataclasses.replace(job, seed=seed)
        for seed in seeds
        for job in firsts
        if seed == seeds[0] or job.settings["algo"] != "cfr+"  # It has no randomness.
    ]


def _seeds(given: Any) -> list[int]:
    if not isinstance(given, list):
        return list(range(checks.integer("seeds, unless it is a list,", given, 1, MAX_RUNS)))
    seeds = [checks.integer("a seed", seed, 0, 2**32 - 1) for seed in given]
    if not seeds or len(set(seeds)) < len(seeds):
        raise SettingError("seeds must be a count, or a list of different numbers")
    return seeds


def _listed(kind: str, tables: Any) -> list[dict[str, Any]]:
    if not (isinstance(tables, list) and tables and all(isinstance(t, dict) for t in tables)):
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
    """A method for each combination of the `lists` of values that were under its `vary`."""
    for values in itertools.product(*lists.values()):
        own = json.loads(json.dumps(method))
        for (*parents, key), value in zip(lists, values, strict=True):
            table = own
            for parent in parents:
                table = table.setdefault(parent, {}) if isinstance(table, dict) else table
            if not isinstance(table, dict) or key in table:
                raise SettingError(f"{key} is both set and varied; leave one out")
            table[key] = value
        if lists:
            changes = (f"{path[-1]}={value}" for path, value in zip(lists, values, strict=True))
            own["name"] = f"{method.get('name', method.get('algo', ''))} {' '.join(changes)}"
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
    if algo in SOLVERS:
        for key in sorted(layers[-1].keys() - {"algo", "iterations"}):
            raise SettingError(f"{algo} has no use for {key}; its one setting is iterations")
        if is_exact is False:
            raise SettingError(f"{algo} is measured only exactly; leave out exact = false")
        known = [setting.name for setting in dataclasses.fields(TrainSettings)]
        for key in sorted(given.keys() - {"iterations", *known}):  # The rest is for other methods.
            raise SettingError(checks.unknown("setting", key, known))
        rules = Rules.from_dict(given["rules"])
        growth.require_small(rules)
        iterations = checks.integer("iterations", given.get("iterations", SOLVERS[algo]), 1, 2**40)
        settings = {"algo": algo, "iterations": iterations, "rules": rules.to_dict()}
        return Job(task, method, 0, settings, rules.to_dict(), purpose), None

    if "algo" not in given:
        raise SettingError('it needs an algo, as in algo = "mmd"')
    trained = completed(TrainSettings.from_dict(given))
    rules = games_by_rules(trained)[0][0]
    is_exact = is_exact is not False and _is_small(rules, must=bool(is_exact))
    opponents = [] if is_exact and "eval_against" not in given else trained.eval_against
    if not (is_exact or opponents):
        raise SettingError("nothing would be measured; name some agents as eval_against")
    # Its snapshots are measured afterwards, so that measuring takes none of its time.
    stored = dataclasses.replace(trained, eval_against=(), curve_games=1).to_dict()
    job = Job(
        task,
        method,
        seed=0,
        settings=stored,
        rules=rules.to_dict(),
        purpose=purpose,
        exact=is_exact,
        opponents=[*dict.fromkeys(map(pinned, opponents))],
        curve_games=trained.curve_games,
        eval_games=trained.eval_games,
        temperature=temperature,
        # Q-values have no scale in common with logits, so they take only their own method's.
        q_temperature=temperature if "temperature" in layers[-1] else None,
        files=_training_files(stored),
        opponent_files=_files_of(opponents),
    )
    return job, trained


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


def _is_small(rules: Rules, must: bool) -> bool:
    try:
        growth.require_small(rules, merged=True)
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
