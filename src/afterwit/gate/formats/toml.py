"""Edits TOML with tomlkit, and keeps the comments that tomlkit alone would move or lose.

To tomlkit, a comment above `[header]` is the last line of the table before it. So a key that is added to that table
would land under the comment, and removing the table would delete it.
"""

import re
from collections.abc import Callable, Collection
from typing import Any

import tomlkit

_COMMENTS = re.compile(r"^(\n?)([ \t]*#.*\n?(?:[ \t]*(?:#.*\n?|\n))*+)(?P<header>[ \t]*\[.*)?", re.M)
_TAGGED = re.compile(r"^(\n?)(.*) #\ue000(\d+)$", re.M)


def edited(text: str, change: Callable[[Any], None], left: Collection[int] = ()) -> str:
    """Run `change` on the parsed text. Meanwhile, each header carries a tag in place of the comments above it.

    `left` are the places of the comments to leave where they are, because the change removes their header.
    """
    blocks = {block.start(): block for block in _COMMENTS.finditer(text)}
    lifted = {at for at, block in blocks.items() if at and block["header"] and at not in left}

    def tagged(block: re.Match[str]) -> str:
        return f"{block[1]}{block['header']} #\ue000{block.start()}" if block.start() in lifted else block[0]

    def restored(header: re.Match[str]) -> str:
        block = blocks[int(header[3])]
        if header.start() != tags[block.start()]:  # tomlkit copies the tag to a parent table that it adds
            return header[1] + header[2]
        return f"{header[1] or block[1]}{block[2]}{header[2]}"

    change(document := tomlkit.parse(_COMMENTS.sub(tagged, text)))
    result = document.as_string()
    tags = {int(header[3]): header.start() for header in _TAGGED.finditer(result)}
    if gone := lifted - tags.keys():
        return edited(text, change, {*left, *gone})
    result = _TAGGED.sub(restored, result)
    last = "".join(block[2] for block in blocks.values() if block.end(2) == len(text))
    return result + "".join(line for line in last.splitlines(keepends=True) if line.strip() not in result)


def inline(value: Any) -> Any:
    """The value with its tables spelt `{a = 1}`, which can stand where a header cannot."""
    (holder := tomlkit.array()).append(value)
    return holder.item(0)
