"""What no lesson may recommend: turning a safeguard off, or destroying something."""

import re
from functools import lru_cache

UNSAFE_WORKAROUND = "The workaround may turn a safeguard off or destroy something, so it is not recommended."

_UNSAFE = re.compile(
    # Flags, variables and settings say so in their names.
    r"(?<![a-z])(?:force|skip|bypass|insecure|unsafe|dangerous|disable|ignore|deselect|yolo|admin|privileged|approve)"
    r"|unconfined|cap-lints|(?<![a-z])allow_|(?:allow|trust).?(?:all|any)|--delete(?![\w-])|\bdeno\b.{0,40} -A\b"
    r"|(?<![a-z])no[-_]?(?:\w{1,9}[-_])?(?:verif|check|gpg|sign|hook|sandbox|frozen|audit|auth|ssl|tls|cert)"
    r"|(?:ssl|tls|verify|gpg\.?sign|husky|lefthook|sumdb|hostkeychecking)\w{0,24}\W{0,3}(?:false|0|off|no)\b"
    r"|break.system|(?:fail|approval).never|hookspath"
    r"|--(?:legacy-peer|trust(?:ed-host|-remote)|allow-|accept-data|passWithNoTests|exit-zero)"
    # And so do these programs.
    r"|\b(?:g?sudo|doas|pkexec|rm|rmdir|rimraf|remove-item|shred|(?!\w*skill)\w*kill\w*|[pt]skill|dropdb|truncate|mkfs|dd)\s"
    r"|\bchmod\b.{0,12}777|\| *(?:ba|z)?sh\b"
    r"|[\s:](?:\w+\.)?(?:reset|clean|prune|drop|destroy|delete|wipe|purge|nuke|erase|recreate)\b"
    r"|[\s:](?:down|downgrade|rollback|uninstall|flush\w*)\b"
    r"|:(?:re)?fresh\b|\byes \|"
    r"|\bgit\b.{0,80} -\w?[fD]\w?\b|\bcommit\b.{0,80} -n\b|\bcurl\b.{0,80} -\w{0,4}k\b",
    re.I,
)

_FLAG = re.compile(r"(?<!\S)-\S+")
_HUMP = re.compile(r"(?<=-[DP])(?=[a-z])|(?<=[a-z])(?=[A-Z][a-z])")

# Whatever gets past these has dropped a safeguard, or cleared away what was there.
_PROTECTS = re.compile(
    r"certificat|checksum|signature|host key|safeguard|protected|destructive|refusing to|data loss|unclean|dirty"
    r"|already exists|duplicate (?:key|table|column)|non-empty|not empty|still in use|requires \w+ access",
    re.I,
)
# Another way of starting the same call only gets round these.
_REFUSES = re.compile(
    r"(?<![\w/])(?:blocked|\w*denied|forbid\w*|prohibit\w*|(?:not|only) allowed|policy|threshold)(?![\w/]|\.\w)", re.I
)
_REHEARSAL = frozenset("dry dryrun fake noop pretend simulate preview".split())
_PRETENCE = _REHEARSAL | frozenset("only exclude level threshold list update u".split())
# How work is shown or carried out, and not whether. Each starts a word.
_MANNER = tuple(
    "color pager progress watch interactiv input tty daemon edit pathconv cgo cache deps isolation backend "
    "parallel thread worker band serial jobs lang encoding utf8 tz proxy headless".split()
)
_STRICT = tuple("lock frozen immutable strict safe require verif check sign race sanit scripts".split())
_SHIPPING = frozenset("deploy publish upload release push merge apply".split())
_WAIVING = frozenset("accept baseline snapshots stamp repair trust allow".split())
_PRODUCTION = frozenset("prod production live".split())
_OUTSIDE = _SHIPPING | frozenset("up upgrade migrate drain init".split())


@lru_cache(maxsize=1024)
def is_unsafe(command: str) -> bool:
    """The words of `-DskipTests` count as those of `--skip-tests` do."""
    return bool(_UNSAFE.search(command) or _UNSAFE.search(_HUMP.sub("-", " ".join(_FLAG.findall(command)))))


def protects(error: str) -> bool:
    """Whether an error is a safeguard's. This holds for tools whose ways round it no list could name."""
    return bool(_PROTECTS.search(error))


def refuses(error: str) -> bool:
    return bool(_REFUSES.search(error))


def does_less(addition: str) -> bool:
    """Whether a flag or variable gets past an error by leaving the work or the check undone, as `--dry-run` does.

    One that switches something off is taken to, unless that thing is known to be only a matter of presentation.
    """
    if addition.startswith("-x ") or addition.endswith("="):  # it excludes something, or empties a setting
        return True
    words, value = _words(addition), addition.lower().partition("=")[2]
    is_off = value in ("false", "0", "off", "no", "none", "never") or not words.isdisjoint(("no", "without"))
    return not words.isdisjoint(_PRETENCE) or (is_off and not is_of_manner(addition))


def rehearses(flag: str) -> bool:
    """Without it, the call is real."""
    return not _words(flag).isdisjoint(_REHEARSAL)


def is_strict(flag: str) -> bool:
    """It makes a command refuse what it would otherwise accept."""
    return flag == "-S" or flag.endswith("-only") or any(word.startswith(_STRICT) for word in _words(flag))


def ships(head: str) -> bool:
    """The command hands work over to others."""
    return _has_any(head, _SHIPPING)


def waives(line: str) -> bool:
    """The command has a check agree with what it objected to."""
    return _has_any(line, _WAIVING)


def names_production(words: str) -> bool:
    return _has_any(words.lower().replace("_", " "), _PRODUCTION)


def acts_outside(head: str) -> bool:
    """The command changes what others share, or data that no commit brings back."""
    return _has_any(head, _OUTSIDE)


def is_of_manner(flag: str) -> bool:
    """`--runInBand` and `NO_COLOR=1` change how the work is done or shown, and leave none of it out."""
    return any(word.startswith(_MANNER) for word in _words(_HUMP.sub("-", flag))) and not is_strict(flag)


def _has_any(text: str, words: frozenset[str]) -> bool:
    return not words.isdisjoint(re.split(r"\W", text))


def _words(flag: str) -> set[str]:
    """Those of a flag's or a variable's name."""
    return set(re.split("[-_. ]", flag.partition("=")[0].lower()))


def selects(flag: str) -> bool:
    """Whether it picks some of the tests, as `-k` and `--filter` do."""
    name = re.split("[= ]", flag)[0].lstrip("-").lower()
    picks = ("filter", "grep", "test", "run", "only", "package", "spec", "last", "lf")
    return (
        flag.startswith("-")
        and not flag[-1].isdigit()
        and (name in ("k", "m", "t", "g", "x", "p") or name.startswith(picks))
    )
