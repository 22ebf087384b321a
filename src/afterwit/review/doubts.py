"""Why an agent's write must wait for a person, though the gate would allow it. Each check gives a reason, if any."""

import re
from pathlib import PurePosixPath

from afterwit.errors import RefusedError
from afterwit.gate.changes import Caller
from afterwit.gate.formats import skillfile
from afterwit.mine.speech import cues, quoting
from afterwit.review.arguments import ManageSkill
from afterwit.review.evidence import support, wording
from afterwit.review.evidence.rules import Backing, was_in_use
from afterwit.session import Session
from afterwit.skills.storages import Storage
from afterwit.text import terms

_NAMED_FOR_A_CASE = re.compile(r"\b(?:issue|pr|ticket|bug|order|incident)-?\d|\b20\d\d-\d\d|\btoday\b")
_FIELD = re.compile(r"^(?:name|description):")  # of the front matter
# A mail address, or as many digits as a telephone or account number has. A date is none.
_PERSONAL = re.compile(r"\w@[\w-]+\.[^\W\d]|(?<![\d-])(?!\d{4}-\d\d-\d\d(?!\d))\d(?:[ ()/-]{0,2}\d){6}")
_TELLS_OF_ONE = "Other users would read this skill, and it may tell of this one"


def on_note(session: Session, backed: Backing, text: str, old: str, others: list[str]) -> str:
    """`old` is the note that it replaces or removes, and `others` the notes that stay."""
    is_lost = old and not any(support.keeps(kept, old) for kept in (text, *others))
    if is_lost and not support.speaks_of(backed, old, text):
        return "The quote is not about the note that this takes away"
    return support.doubt(session, backed, text, old)


def on_new_skill(session: Session, backed: Backing, call: ManageSkill) -> str:
    if _NAMED_FOR_A_CASE.search(call.name):
        raise RefusedError("That name belongs to one case. Name the skill for the class of task.")
    return support.doubt(session, backed, f"{call.name}\n{added(call, {})}")


def on_skill_change(session: Session, backed: Backing, call: ManageSkill, files: dict[str, str]) -> str:
    """`files` are the skill's, as they stand."""
    if call.action in ("delete", "remove_file"):
        return "" if call.absorbed_into else "A review takes no skill or file away by itself"
    path = call.path if call.action != "edit" and call.path else skillfile.NAME
    before = call.old if call.action == "patch" else skillfile.split(files.get(path, ""))[1] if call.content else ""
    after = call.new if call.action == "patch" else call.content
    lost = "\n".join(line for line in before.splitlines() if not support.keeps(after, line))
    is_correction = call.action == "patch" and "\n" not in lost and was_in_use(backed, call.name)
    if lost and not (is_correction or support.speaks_of(backed, lost, added(call, files))):
        return "The quote is not about the text that this takes away"
    file_name = PurePosixPath(path).stem if path not in files else ""
    return support.doubt(session, backed, f"{file_name}\n{added(call, files)}", f"{call.name}\n{call.old}\n{lost}")


def on_reach(caller: Caller, call: ManageSkill, storage: Storage | None) -> str:
    """Other users read an agent's skills, so none may tell of this user. Other projects may read its `storage` too."""
    text = "\n".join((call.name, call.path, call.description, call.content, call.new))
    name, words = terms(caller.user), terms(text)
    is_named = any(words[at : at + len(name)] == name for at in range(len(words))) and len("".join(name)) > 2
    if caller.user and (is_named or _PERSONAL.search(text)):
        return _TELLS_OF_ONE
    if caller.project and storage and storage.agent and not storage.project:
        return "Other projects would read this skill"
    return ""


def on_own_affairs(said: str, text: str) -> str:
    """A skill waits if it repeats a name that the user gave while speaking of themselves: a person, street or firm."""
    written = wording.stems(text)
    for sentence in wording.sentences(said):
        is_theirs = any(word.has("me") for word in cues.read(sentence)[1])
        if is_theirs and written & wording.stems(" ".join(quoting.names_in(sentence))):
            return _TELLS_OF_ONE
    return ""


def lines_of(diff: str, sign: str) -> str:
    """The words that a change adds (`+`) or removes (`-`)."""
    lines = (line[1:] for line in diff.split("\n") if line.startswith(sign) and not line.startswith(f"{sign * 3} "))
    return "\n".join(_FIELD.sub("", line) for line in lines).strip()


def added(call: ManageSkill, files: dict[str, str]) -> str:
    """The text that this call adds to the skill. Only that needs backing: other conversations backed the rest."""
    standing = {line.strip() for text in files.values() for line in text.splitlines()}
    lines = [
        line for line in f"{call.description}\n{call.content}\n{call.new}".splitlines() if line.strip() not in standing
    ]
    return "\n".join(_FIELD.sub("", line).replace(call.old, "") for line in lines).strip()
