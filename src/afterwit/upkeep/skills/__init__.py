"""Keeps an agent's skills few and fresh: curation, consolidation, and the snapshots that undo both."""
