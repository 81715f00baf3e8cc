"""The environments, many at a time."""

import json
from collections.abc import Sequence
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from tidescale import _native
from tidescale._conversion import read_details, read_figures
from tidescale._environments import Env, FigaroEnv, Observation, PlanningEnv, RoutingEnv, WorkflowEnv


class VectorEnv(gymnasium.vector.VectorEnv[Observation, ArrayLike, NDArray[Any]]):
    """Steps `num_envs` simulators in one native call, which releases the GIL.

    It gives what Gymnasium's `SyncVectorEnv` would, whatever `threads` is: an environment whose
    episode has ended is reset by the next step. `keys` are the single environment's.
    """

    _single: ClassVar[type[Env]]

    def __init__(self, num_envs: int = 1, *, threads: int = 1, **keys: Any) -> None:
        if num_envs < 1 or threads < 1:
            raise ValueError("num_envs and threads must be at least 1")
        single = self._single(**keys)
        self._simulators = _native.Vector(single._case, num_envs, threads)
        self._step_info = single._step_info
        self._seeded = False
        self.metadata = {"render_modes": [], "autoreset_mode": AutoresetMode.NEXT_STEP}
        self.num_envs, self.layout, self.rows = num_envs, single.layout, single.rows
        self.single_observation_space, self.single_action_space = single.observation_space, single.action_space
        self.observation_space = batch_space(single.observation_space, num_envs)
        self.action_space = batch_space(single.action_space, num_envs)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """One seed n gives the environments the seeds n, n + 1 and so on."""
        if options and "reset_mask" in options:
            raise ValueError("reset_mask is not supported, since an episode that has ended is reset by the next step")
        seeds: Sequence[int | None]
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            seeds = range(seed, seed + self.num_envs)
        else:
            seeds = [None] * self.num_envs if seed is None else seed
        if not self._seeded:
            seeds = [int(self.np_random.integers(2**63)) if each is None else each for each in seeds]
        observations = self._simulators.reset(seeds)
        self._seeded = True
        return observations.reshape(self.num_envs, -1), self._info(np.zeros(self.num_envs))

    def step(
        self, actions: ArrayLike
    ) -> tuple[Observation, NDArray[np.float64], NDArray[np.bool_], NDArray[np.bool_], dict[str, Any]]:
        batch = np.asarray(actions).astype(np.int64, casting="same_kind").ravel()
        observations, rewards, terminated, truncated, elapsed_s = self._simulators.step(batch)
        info = self._info(elapsed_s)
        for index, figures in self._simulators.finished():
            self._add_info(info, {"figures": read_figures(json.loads(figures))}, index)
        return observations.reshape(self.num_envs, -1), rewards, terminated, truncated, info

    def action_masks(self) -> NDArray[np.bool_]:
        """Which actions are legal now, in one row for each environment."""
        return self._simulators.masks().reshape(self.num_envs, -1)

    def _info(self, elapsed_s: NDArray[np.float64]) -> dict[str, Any]:
        if not self._step_info:
            return {}
        everywhere = np.ones(self.num_envs, np.bool_)
        masks = self.action_masks().view(np.int8)
        info = {"action_mask": masks, "_action_mask": everywhere, "elapsed_s": elapsed_s, "_elapsed_s": everywhere}
        for index, details in enumerate(self._simulators.details()):
            self._add_info(info, read_details(details), index)
        return info


class RoutingVectorEnv(VectorEnv):
    """Many of `RoutingEnv`."""

    _single = RoutingEnv


class PlanningVectorEnv(VectorEnv):
    """Many of `PlanningEnv`."""

    _single = PlanningEnv


class FigaroVectorEnv(VectorEnv):
    """Many of `FigaroEnv`."""

    _single = FigaroEnv


class WorkflowVectorEnv(VectorEnv):
    """Many of `WorkflowEnv`."""

    _single = WorkflowEnv
