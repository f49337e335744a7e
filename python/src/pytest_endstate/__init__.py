"""endstate's sandboxes and tasks in pytest. All grading is done by the endstate process."""

from ._host import EndstateError
from ._sandbox import Sandbox, ToolReply, Turn
from ._suite import Agent, Endstate, Trial

__all__ = ["Agent", "Endstate", "EndstateError", "Sandbox", "ToolReply", "Trial", "Turn"]
