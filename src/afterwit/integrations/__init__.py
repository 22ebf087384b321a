"""Adapters for agent frameworks, one name each. None of the frameworks is a dependency."""
