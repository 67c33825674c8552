"""Prices work by the same rules as a pass, with every look-up counted instead of made."""

from socialrec.planner.figures import Plan, ProviderPlan, Room
from socialrec.planner.planner import Planner

__all__ = ["Plan", "Planner", "ProviderPlan", "Room"]
