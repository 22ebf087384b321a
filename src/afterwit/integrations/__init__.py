"""Adapters for agent frameworks, one module each. None of the frameworks is a dependency."""
