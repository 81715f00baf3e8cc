"""The environments, one at a time."""

import json
from typing import Any, Literal

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete
from gymnasium.utils import EzPickle
from numpy.typing import NDArray

from tidescale import _native
from tidescale._conversion import keys_as_json, read_details, read_figures, read_state

Observation = NDArray[np.float32]


class Env(gymnasium.Env[Observation, np.int64], EzPickle):
    """What the environments share.

    `reset(seed=n)` gives the requests that the built-in policies meet under seed n. `info` holds
    `action_mask`, the simulated `elapsed_s`, the `seed`, the `state` in real units and the step's `outcome`, unless
    `step_info` is false, and after the last step `figures`.
    """

    metadata = {"render_modes": []}  # noqa: RUF012 (Gymnasium declares it on the instance)

    layout: str
    """A versioned name for what the observation's numbers mean."""
    rows: tuple[int, int] | None
    """Where the observation is a context and then a row for each action: the lengths of the context and of a row."""

    def __init__(self, task: str, observation: str, step_info: bool, keys: dict[str, Any]) -> None:
        self._task = task
        self._observation = observation
        self._keys = keys
        self._case = self._case_with(keys)
        self._simulator = _native.Single(self._case)
        self._step_info = step_info
        self._seeded = False
        self.layout, self.rows = self._simulator.layout, self._simulator.rows
        largest = float(np.finfo(np.float32).max)
        self.observation_space = Box(-largest, largest, (self._simulator.observation_len,), np.float32)
        self.action_space = Discrete(self._simulator.actions)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        seed = int(seed) if isinstance(seed, np.integer) else seed
        super().reset(seed=seed)
        if seed is None and not self._seeded:
            seed = int(self.np_random.integers(2**63))
        observation = self._simulator.reset(seed)
        self._seeded = True
        return observation, self._info(0.0) if self._step_info else {}

    def step(self, action: int | np.int64) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, elapsed_s = self._simulator.step(action)
        info = self._info(elapsed_s) if self._step_info else {}
        if terminated or truncated:
            info["figures"] = read_figures(json.loads(self._simulator.figures()))
        return observation, reward, terminated, truncated, info

    def action_masks(self) -> NDArray[np.bool_]:
        """Which actions are legal now, under the name that sb3-contrib looks for."""
        return self._simulator.mask()

    def action_names(self) -> list[str] | None:
        """Each action in words; None under FIGARO's `learned` observation, whose actions change from step to step."""
        return self._simulator.action_names()

    def observation_names(self) -> list[str]:
        """A name for each number of the observation."""
        return self._simulator.observation_names()

    def state(self) -> dict[str, Any]:
        """The present state in real units, as in `info["state"]`."""
        return read_state(self._simulator.state())

    def _case_with(self, keys: dict[str, Any]) -> _native.Case:
        return _native.Case(self._task, self._observation, keys_as_json(keys))

    def _info(self, elapsed_s: float) -> dict[str, Any]:
        details = read_details(self._simulator.details())
        return {"action_mask": self._simulator.mask().view(np.int8), "elapsed_s": elapsed_s, **details}


class RoutingEnv(Env):
    """Sends each request to a serverless node or a VM. `keys` are those of a hybrid sweep."""

    def __init__(
        self, *, recipe: Literal["relative", "paper", "authors"] = "relative", step_info: bool = True, **keys: Any
    ) -> None:
        EzPickle.__init__(self, recipe=recipe, step_info=step_info, **keys)
        super().__init__("routing", recipe, step_info, keys)

    def rule_action(self) -> int | None:
        """What `erlang-rule` would do now; None under the paper's state."""
        return self._simulator.rule_action()


class PlanningEnv(Env):
    """Chooses the fleet of VMs every 2 s. `keys` are those of a hybrid sweep."""

    def __init__(self, *, step_info: bool = True, **keys: Any) -> None:
        EzPickle.__init__(self, step_info=step_info, **keys)
        super().__init__("planning", "", step_info, keys)

    def rule_action(self) -> int:
        """What a break-even rule would do now."""
        return self._simulator.rule_action() or 0


class FigaroEnv(Env):
    """Scales or moves an application's components before each window. `keys` are those of a FIGARO sweep."""

    def __init__(
        self, *, observation: Literal["paper", "learned"] = "paper", step_info: bool = True, **keys: Any
    ) -> None:
        EzPickle.__init__(self, observation=observation, step_info=step_info, **keys)
        super().__init__("autoscaling", observation, step_info, keys)


class WorkflowEnv(Env):
    """Sends each task of a workflow to a function or a VM. Without a `plan`, each seed has its own synthetic graph."""

    def __init__(self, *, step_info: bool = True, **keys: Any) -> None:
        EzPickle.__init__(self, step_info=step_info, **keys)
        super().__init__("workflows", "", step_info, keys)

    def rule_action(self) -> int | None:
        """What `critical-path` would do now."""
        return self._simulator.rule_action()


def core_of(env: gymnasium.Env[Any, Any]) -> Env:
    """The environment inside any wrappers."""
    if not isinstance(env.unwrapped, Env):
        raise TypeError("this takes a single tidescale environment")
    return env.unwrapped
