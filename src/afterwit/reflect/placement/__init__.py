"""Turns a draft into a proposal for the files that its hosts really load."""

from afterwit.reflect.placement.placer import Placer

__all__ = ["Placer"]
