"""What an agent, an environment and a grader are written against, to be run on cases."""

from truecount.suite.interface import (
    Action,
    Environment,
    Grader,
    InfrastructureError,
    Suite,
    Tool,
    ToolError,
    Trajectory,
    Turn,
)

__all__ = [
    "Action",
    "Environment",
    "Grader",
    "InfrastructureError",
    "Suite",
    "Tool",
    "ToolError",
    "Trajectory",
    "Turn",
]
