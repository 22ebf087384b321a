"""Gathers sessions, findings, inventory and impact into proposals and a report."""
