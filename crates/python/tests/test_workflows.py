from pathlib import Path

import numpy as np
import pytest

import tidescale

SHOP = Path(__file__).parents[3] / "data" / "examples" / "shop.toml"


def test_the_rewards_add_up_to_the_objective():
    env = tidescale.WorkflowEnv(shape="fan-out", excerpt="1min")
    _, info = env.reset(seed=2)
    total = 0.0
    while "figures" not in info:
        _, reward, _, _, info = env.step(env.action_space.sample(info["action_mask"]))
        total += reward
    assert -total / info["figures"]["arrived"] == pytest.approx(info["figures"]["objective"])


def test_following_the_rule_gives_the_rule_s_figures_on_a_plan():
    env = tidescale.WorkflowEnv(plan=SHOP, duration="1min", step_info=False)
    policies = {"mine": lambda observation, mask: env.rule_action()}
    results = tidescale.evaluate(env, policies, baselines=["critical-path", "serverless-only", "h-a2c"], seeds=2)
    assert results.difference("mine", "critical-path").mean == 0
    assert results.difference("h-a2c", "serverless-only").mean < 0
    assert results.mean("mine", "arrived").mean == pytest.approx(20 * 60, rel=0.1)


def test_an_exported_network_runs_as_it_did_in_python(tmp_path):
    env = tidescale.WorkflowEnv(excerpt="20s", step_info=False)
    weights = np.random.default_rng(1).normal(size=(len(env.observation_names()), 4))

    def scores(observation):
        return observation @ weights

    path = tmp_path / "mine.safetensors"
    tidescale.export(scores, env, path, layers=[(weights, np.zeros(4))], activation="linear")
    policies = {"python": lambda observation, mask: np.where(mask, scores(observation), -np.inf).argmax()}
    results = tidescale.evaluate(env, policies, baselines={"file": path}, seeds=2)
    assert results.difference("python", "file").mean == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"shape": "ring"}, "fan-out"),
        ({"plan": SHOP, "shape": "chain"}, "own shape"),
        ({"critical_path": {"weights": {"slak": 1}}}, "did you mean `slack`"),
        ({"busy_vcpus": -1}, "busy_vcpus"),
        ({"vm_type": "c6a.larg"}, "did you mean `c6a.large`"),
    ],
)
def test_bad_keys_are_named(keys, message):
    with pytest.raises(ValueError, match=message):
        tidescale.WorkflowEnv(**keys)
