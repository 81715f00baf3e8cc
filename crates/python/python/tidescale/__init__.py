"""Gymnasium environments for scheduling and scaling on functions, VMs and the edge.

Importing this package registers them.

>>> import gymnasium, tidescale
>>> env = gymnasium.make("tidescale/Figaro-v0", system="two-components")
>>> results = tidescale.evaluate(env, {"stay": lambda observation, mask: 0}, baselines=["margin"], seeds=3)
>>> results.difference("stay", "margin").mean > 0
True
"""

import gymnasium

from tidescale._environments import Env, FigaroEnv, PlanningEnv, RoutingEnv, WorkflowEnv
from tidescale._evaluation import Estimate, Evaluation, Policy, evaluate
from tidescale._export import export
from tidescale._native import __version__
from tidescale._vector import FigaroVectorEnv, PlanningVectorEnv, RoutingVectorEnv, VectorEnv, WorkflowVectorEnv

__all__ = [
    "Env",
    "Estimate",
    "Evaluation",
    "FigaroEnv",
    "FigaroVectorEnv",
    "PlanningEnv",
    "PlanningVectorEnv",
    "Policy",
    "RoutingEnv",
    "RoutingVectorEnv",
    "VectorEnv",
    "WorkflowEnv",
    "WorkflowVectorEnv",
    "__version__",
    "evaluate",
    "export",
]

_STEMS = {
    "HybridRouting-v0": "Routing",
    "HybridPlanning-v0": "Planning",
    "Figaro-v0": "Figaro",
    "Workflows-v0": "Workflow",
}

for _name, _stem in _STEMS.items():
    gymnasium.register(
        f"tidescale/{_name}", entry_point=f"tidescale:{_stem}Env", vector_entry_point=f"tidescale:{_stem}VectorEnv"
    )
