"""Lessons that arrive when they are needed: a guard before a call, a hint after a failure, a check before the end.

The hook imports `watch` and what that imports, so those need only the standard library.
"""
