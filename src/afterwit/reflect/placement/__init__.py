"""Turns a draft into a proposal for the files that its hosts really load."""

from afterwit.reflect.placement.placer import HEADING, Placer

__all__ = ["HEADING", "Placer"]
