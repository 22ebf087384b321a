"""Splits what people type into clauses, and clauses into comparable terms."""

import re


def terms_of(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())
