"""Looks after what was learned: measures it, acts on the verdicts, audits what was there, and curates skills."""
