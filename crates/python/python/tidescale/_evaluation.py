"""Python policies beside the built-in ones, on the same requests."""

import json
import math
import os
import statistics
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any, BinaryIO

import gymnasium
import numpy as np
from numpy.typing import NDArray

from tidescale import _native
from tidescale._conversion import read_figures
from tidescale._environments import Env, FigaroEnv, WorkflowEnv, core_of
from tidescale._files import StrPath, new_file

Policy = Callable[[Any, NDArray[np.bool_]], Any]
"""Gives an action for an observation and its mask. If it has a method `reset`, that is called before each episode."""

Baselines = Iterable[StrPath] | Mapping[str, StrPath | Mapping[str, Any] | None]

_SAVED_FORMAT_VERSION = 1


@dataclass(frozen=True)
class Estimate:
    """A mean and the half-width of its 95 % interval by Student's t. One sample has no interval.

    Samples that are all the same have a half-width of 0, which is not printed, since it says nothing of other traffic.
    """

    mean: float
    half_width: float | None
    n: int

    @classmethod
    def of(cls, samples: Sequence[float]) -> "Estimate":
        """The estimate from independent samples."""
        n, mean = len(samples), sum(samples) / len(samples)
        if n < 2 or not math.isfinite(mean):
            return cls(mean, None, n)
        return cls(mean, _native.t_975(n - 1) * statistics.stdev(samples) / math.sqrt(n), n)

    def __str__(self) -> str:
        return f"{self.mean:.4g}" + (f" ± {self.half_width:.2g}" if self.half_width else "")


@dataclass
class _Origin:
    """What `Evaluation.save` needs beside the figures."""

    env: Env
    timelines: dict[str, list[tuple[float, float]]] = field(default_factory=dict)
    """For each Python policy, FIGARO's cost and money of each window under the first seed."""


class Evaluation:
    """The figures of several policies under the same seeds. Printing it gives a table."""

    def __init__(self, seeds: list[int], figures: dict[str, list[dict[str, float]]], shown: Sequence[str]) -> None:
        self._seeds = seeds
        self._figures = figures
        self._shown = shown
        self._origin: _Origin | None = None
        self.notes: list[str] = []
        """What a reader of the figures should know."""

    @property
    def runs(self) -> list[dict[str, Any]]:
        """One record for each policy and seed, as `pandas.DataFrame` takes them."""
        return [
            {"policy": policy, "seed": seed, **figures}
            for policy, runs in self._figures.items()
            for seed, figures in zip(self._seeds, runs, strict=True)
        ]

    def mean(self, policy: str, figure: str | None = None) -> Estimate:
        """The mean of a figure: by default `objective`, or FIGARO's `cost_per_step`. Lower is better in both."""
        return Estimate.of(self._values(policy, figure))

    def difference(self, policy: str, baseline: str, figure: str | None = None) -> Estimate:
        """The mean of `policy`'s figure minus `baseline`'s under the same seed."""
        pairs = zip(self._values(policy, figure), self._values(baseline, figure), strict=True)
        return Estimate.of([own - other for own, other in pairs])

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Writes the Python policies' runs, for `--runs` of `tidescale compare` or `tidescale autoscale`."""
        if self._origin is None or not self._origin.timelines:
            raise ValueError("there is no run of a Python policy to save")
        if isinstance(self._origin.env, WorkflowEnv):
            raise ValueError("no command reads saved runs of workflows; use `runs`, or `export` a network")
        is_figaro = isinstance(self._origin.env, FigaroEnv)
        # Its figures depend on the traffic and on every setting, so a command can tell whether it has the same.
        witness = "cs4aid" if is_figaro else "spock"
        witness_runs = [figures for figures, _ in json.loads(self._origin.env._case.run(witness, self._seeds))]
        policies = [
            {"name": name, "runs": [_finite(run) for run in self._figures[name]], "timeline": timeline}
            for name, timeline in self._origin.timelines.items()
        ]
        saved = {
            "format_version": _SAVED_FORMAT_VERSION,
            "problem": "figaro" if is_figaro else "hybrid",
            "seeds": self._seeds,
            "witness": {"name": witness, "runs": witness_runs},
            "policies": policies,
        }
        with new_file(path, overwrite) as file:
            file.write(json.dumps(saved).encode())

    def __str__(self) -> str:
        first = next(iter(self._figures))
        rows = [["policy", self._shown[0], f"minus {first}", *self._shown[1:]]]
        for policy in self._figures:
            means = [str(self.mean(policy, figure)) for figure in self._shown]
            rows.append([policy, means[0], "" if policy == first else str(self.difference(policy, first)), *means[1:]])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return "\n".join(lines + [f"note: {note}" for note in self.notes])

    def _values(self, policy: str, figure: str | None) -> list[float]:
        return [run[figure or self._shown[0]] for run in self._figures[policy]]


def evaluate(
    env: gymnasium.Env[Any, Any],
    policies: Mapping[str, Policy] | None = None,
    *,
    baselines: Baselines = (),
    seeds: int | Iterable[int] = 5,
    log: StrPath | None = None,
    overwrite: bool = False,
) -> Evaluation:
    """Runs `policies` in `env`, wrappers included, and the built-in policies or policy files `baselines` beside them.

    `baselines` may map a built-in name to its settings, or a name of your own to a built-in name or a file.
    `seeds` is a count, which means 1, 2 and so on, or the seeds themselves. Under one seed all meet the same requests.
    `log` gets a line of JSON for each decision of `policies`.
    """
    core = core_of(env)
    chosen = list(range(1, seeds + 1)) if isinstance(seeds, int) else [int(seed) for seed in seeds]
    if not chosen or len(set(chosen)) < len(chosen):
        raise ValueError("give at least one seed, and each only once")
    built_in = _read_baselines(baselines, core)
    policies = policies or {}
    names = [name for name, _, _ in built_in] + list(policies)
    if not 0 < len(set(names)) == len(names):
        raise ValueError("give at least one policy or baseline, each with a name of its own")
    if log is not None and not (policies and core._step_info):
        raise ValueError("`log` needs a Python policy and `step_info`; the commands' --log covers the baselines")

    figures: dict[str, list[dict[str, float]]] = {}
    notes: list[str] = []
    origin = _Origin(core)
    with nullcontext() if log is None else new_file(log, overwrite) as log_file:
        for name, policy_name, case in built_in:
            runs = json.loads(case.run(policy_name, chosen))
            figures[name] = [read_figures(run) for run, _ in runs]
            notes += runs[0][1]
        for name, policy in policies.items():
            played = [_play(env, name, policy, seed, log_file) for seed in chosen]
            figures[name] = [run for run, _ in played]
            origin.timelines[name] = played[0][1]

    is_figaro = isinstance(core, FigaroEnv)
    shown = ["cost_per_step", "violation_rate", "money"] if is_figaro else ["objective", "cost_usd", "p99_s"]
    results = Evaluation(chosen, figures, shown)
    if len(chosen) > 1 and not any(results.mean(name).half_width for name in names):
        notes.append("All seeds give the same figures, so there is no interval; `excerpt` gives each its own traffic.")
    results.notes = list(dict.fromkeys(notes))
    results._origin = origin
    return results


def _read_baselines(baselines: Baselines, core: Env) -> list[tuple[str, str, _native.Case]]:
    """For each: its name in tables, the policy, and the case that has its settings."""
    if not isinstance(baselines, Mapping):
        paths = [baselines] if isinstance(baselines, str) else baselines
        return [(os.fspath(path), os.fspath(path), core._case) for path in paths]
    read = []
    for name, value in baselines.items():
        if isinstance(value, Mapping):
            table = {name.replace("-", "_"): value}
            changes = {"controllers": table} if isinstance(core, FigaroEnv) else table
            read.append((name, name, core._case_with(_merged(core._keys, changes))))
        else:
            read.append((name, os.fspath(value or name), core._case))
    return read


def _merged(keys: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(keys)
    for key, value in changes.items():
        is_table = isinstance(value, Mapping)
        merged[key] = _merged(merged.get(key) or {}, value) if is_table else value
    return merged


def _finite(value: Any) -> Any:
    """`value` with None for each infinite number, as JSON needs."""
    if isinstance(value, Mapping):
        return {key: _finite(inner) for key, inner in value.items()}
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _play(
    env: gymnasium.Env[Any, Any], name: str, policy: Policy, seed: int, log: BinaryIO | None
) -> tuple[dict[str, float], list[tuple[float, float]]]:
    """One episode's figures, and FIGARO's cost and money of each window where `info` has them."""
    core = core_of(env)
    if hasattr(policy, "reset"):
        policy.reset()
    observation, info = env.reset(seed=seed)
    timeline = []
    terminated = truncated = False
    while not (terminated or truncated):
        action = policy(observation, core.action_masks())
        saw = info.get("state")
        observation, _, terminated, truncated, info = env.step(action)
        outcome = info.get("outcome", {})
        if "money" in outcome:
            timeline.append((outcome["cost"], outcome["money"]))
        if log is not None:
            line = {"policy": name, "seed": seed, "saw": saw, "action": np.asarray(action).tolist(), "outcome": outcome}
            log.write(json.dumps({"format_version": 1} | _finite(line)).encode() + b"\n")
    if "figures" not in info:
        raise ValueError("a wrapper ended the episode early, so the baselines met other requests; remove its limit")
    return dict(info["figures"]), timeline
