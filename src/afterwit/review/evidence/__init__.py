"""Checks what a model wants to learn against the session: its quote, its wording, and who said what."""
