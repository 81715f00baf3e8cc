import copy
import pickle
import sys
import threading
import warnings
from datetime import timedelta
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

import tidescale

SHORT: list[tuple[str, dict[str, Any]]] = [
    ("tidescale/HybridRouting-v0", {"excerpt": "2s"}),
    ("tidescale/HybridRouting-v0", {"excerpt": "2s", "recipe": "paper"}),
    ("tidescale/HybridPlanning-v0", {"excerpt": "3min"}),
    ("tidescale/Figaro-v0", {"excerpt": "30min"}),
    ("tidescale/Figaro-v0", {"excerpt": "30min", "observation": "learned", "conditions": {"simulator": "events"}}),
    ("tidescale/Workflows-v0", {"excerpt": "5s"}),
]


@pytest.mark.parametrize(("name", "keys"), SHORT)
def test_gymnasium_s_checker_has_no_complaint(name: str, keys: dict[str, Any]) -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gymnasium.make(name, **keys).unwrapped)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(("name", "keys"), SHORT)
def test_the_native_vector_gives_what_gymnasium_s_own_gives(name: str, keys: dict[str, Any], threads: int) -> None:
    native = gymnasium.make_vec(name, 3, threads=threads, **keys)
    own = gymnasium.make_vec(name, 3, vectorization_mode="sync", **keys)
    assert isinstance(native, tidescale.VectorEnv)
    assert data_equivalence(native.reset(seed=4), own.reset(seed=4), exact=True)
    generator, episodes = np.random.default_rng(0), 0
    while episodes < 6:
        actions = np.array([generator.choice(np.flatnonzero(mask)) for mask in native.action_masks()])
        stepped = native.step(actions)
        assert data_equivalence(stepped, own.step(actions), exact=True)
        episodes += stepped[3].sum()


def test_the_mask_is_the_same_in_both_places() -> None:
    env = tidescale.RoutingEnv(duration="1min")
    _, info = env.reset(seed=1)
    assert 0 < env.action_masks().sum() < len(env.action_masks())
    assert np.array_equal(info["action_mask"], env.action_masks())
    assert env.action_masks()[env.action_space.sample(info["action_mask"])]
    assert tidescale.RoutingEnv(step_info=False).reset(seed=1)[1] == {}


def test_episodes_differ_unless_they_are_seeded_alike() -> None:
    def arrivals(env: tidescale.PlanningEnv, seed: int | None) -> tuple[float, float]:
        _, info = env.reset(seed=seed)
        while "figures" not in info:
            info = env.step(0)[4]
        return info["figures"]["arrived"], info["figures"]["cost_usd"]

    env = tidescale.PlanningEnv(excerpt="5min")
    first = [arrivals(env, seed) for seed in [1, None, None]]
    assert len(set(first)) == 3
    for twin in [pickle.loads(pickle.dumps(env)), copy.deepcopy(env)]:
        assert [arrivals(twin, seed) for seed in [1, None, None]] == first


def test_settings_may_be_python_values(tmp_path: Path) -> None:
    trace = tmp_path / "counts.txt"
    trace.write_text("0\n6000\n0\n")
    env = tidescale.PlanningEnv(trace=trace, bin=timedelta(minutes=1), from_="1min", scale=np.float32(0.5), app=None)
    arrived = tidescale.evaluate(env, baselines=["spock"], seeds=1).mean("spock", "arrived").mean
    assert arrived == pytest.approx(3000, rel=0.06)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"ap": "float"}, "unknown key"),
        ({"app": "flaot"}, "did you mean `float`"),
        ({"vms": {"boot_tme": "1s"}}, "did you mean `boot_time`"),
        ({"trace": "gone.csv"}, "gone.csv: cannot read"),
        ({"recipe": "other"}, "`recipe`"),
        ({"scale": float("nan")}, "Out of range"),
        ({"render_mode": "human"}, "do not render"),
    ],
)
def test_bad_settings_are_value_errors(keys: dict[str, Any], message: str) -> None:
    with pytest.raises(ValueError, match=message):
        tidescale.RoutingEnv(**keys)


def test_bad_steps_are_refused() -> None:
    env = tidescale.FigaroEnv(duration="100s")
    with pytest.raises(RuntimeError, match="reset"):
        env.step(0)
    env.reset(seed=1)
    for action in [-1, 1000]:
        with pytest.raises(ValueError, match="no action"):
            env.step(action)
    assert env.step(0)[3]
    with pytest.raises(RuntimeError, match="reset"):
        env.step(0)


def test_a_refused_batch_steps_no_environment() -> None:
    envs, twins = tidescale.FigaroVectorEnv(2), tidescale.FigaroVectorEnv(2)
    envs.reset(seed=1)
    twins.reset(seed=1)
    for actions, error in [([0, 1000], ValueError), ([0], ValueError), ([0.5, 0.5], TypeError)]:
        with pytest.raises(error):
            envs.step(actions)
    assert data_equivalence(envs.step([0, 0]), twins.step([0, 0]), exact=True)


def test_the_vector_releases_the_gil() -> None:
    envs = tidescale.PlanningVectorEnv(8, mean_rate=500)
    envs.reset(seed=1)
    actions, allowed, seen = np.zeros(8, np.int64), threading.Event(), threading.Event()

    def look() -> None:
        allowed.wait()
        seen.set()

    # With no switch forced, the other thread can run only while this one has given up the GIL.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        threading.Thread(target=look).start()
        allowed.set()
        for _ in range(300):
            envs._simulators.step(actions)
            if seen.is_set():
                break
        assert seen.is_set()
    finally:
        sys.setswitchinterval(interval)
