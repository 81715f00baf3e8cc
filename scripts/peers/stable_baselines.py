"""Stable-Baselines3 on our Gymnasium environments: prints the CPU seconds of training and the test's reward a step.

The other side is crates/checks/src/bin/bench/peers/trainers.rs.
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import gymnasium
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN

import tidescale  # noqa: F401  (it registers the environments)

TEST_SEEDS = (1001, 1002, 1003)

Environment = gymnasium.Env[Any, Any]
Entrant = tuple[Environment, Any, Callable[[Any], Any]]


def ppo(update_every: int, seed: int) -> Entrant:
    env = gymnasium.make("tidescale/HybridRouting-v0", recipe="paper", duration="90s", step_info=False)
    model = MaskablePPO(
        "MlpPolicy",
        env,
        learning_rate=3e-4,
        n_steps=update_every,
        batch_size=128,
        n_epochs=1,
        gamma=0.99,
        gae_lambda=0.0,
        policy_kwargs={"net_arch": {"pi": [150, 150], "vf": [150, 150]}, "activation_fn": torch.nn.ReLU},
        seed=seed,
    )
    masks = env.get_wrapper_attr("action_masks")
    return env, model, lambda observation: model.predict(observation, action_masks=masks())[0]


def dqn(update_every: int, seed: int) -> Entrant:
    env = gymnasium.make("tidescale/Figaro-v0", system="two-components", step_info=False)
    model = DQN(
        "MlpPolicy",
        env,
        learning_rate=1e-3,
        buffer_size=2400,
        learning_starts=64,
        batch_size=64,
        tau=0.2,
        gamma=0.99,
        train_freq=update_every,
        target_update_interval=150 * update_every,
        exploration_initial_eps=0.15,
        exploration_final_eps=0.15,
        policy_kwargs={"net_arch": [75, 75], "activation_fn": torch.nn.Tanh},
        seed=seed,
    )
    return env, model, lambda observation: model.predict(observation, deterministic=True)[0]


def reward_per_step(env: Environment, act: Callable[[Any], Any]) -> float:
    total, steps = 0.0, 0
    for seed in TEST_SEEDS:
        observation, _ = env.reset(seed=seed)
        is_over = False
        while not is_over:
            observation, reward, terminated, truncated, _ = env.step(int(act(observation)))
            total, steps, is_over = total + float(reward), steps + 1, terminated or truncated
    return total / steps


def main(name: str, steps: int, update_every: int, seed: int) -> None:
    torch.set_num_threads(1)
    env, model, act = {"ppo": ppo, "dqn": dqn}[name](update_every, seed)
    start = time.process_time()
    model.learn(steps)
    print(time.process_time() - start, reward_per_step(env, act))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4]))
