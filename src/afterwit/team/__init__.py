"""What many people and agents share: tokens, pushed sessions, shared skills, and the care of their database."""
