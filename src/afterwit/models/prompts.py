"""Prompts are text files, in a `prompts` folder beside the code that sends them."""

from pathlib import Path
from string import Template


def prompt(module_file: str, name: str, **values: object) -> str:
    """The prompt `name`, with each `$word` filled in."""
    path = Path(module_file).with_name("prompts") / f"{name}.txt"
    return Template(path.read_text(encoding="utf-8")).substitute(values).strip()
