"""Lessons that arrive when they are needed: a guard before a call, a hint after a failure, a check before the end.

The hook imports `deliveries`, `marks`, `matching` and `watch`, so those need only the standard library.
"""
