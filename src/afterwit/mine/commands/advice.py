"""Words the rule for a failed command, from the facts of one signal."""

from collections.abc import Mapping

from afterwit.mine.commands import programs
from afterwit.mine.wording import cited, code, gist
from afterwit.redact import MARK

APART = " ; "  # between the flags or variables of one fix
# The shell's message names its own cure, so these need no recovery to learn from.
SHELL_RULES = {
    "unquoted_glob": "The shell is zsh, which aborts on a glob that matches nothing: quote any `*`, `?` or `[` that it "
    "should not expand (`--include='*.py'`, URLs, paths with brackets).",
    "unquoted_parenthesis": "Some paths here contain parentheses, which the shell takes for syntax: quote them.",
    "equals_word": "The shell is zsh, where a bare word that starts with `=` is an error: quote it (`echo '==='`).",
    "reserved_variable": "The shell is zsh, where `{thing}` is read-only: give shell variables another name.",
    "escaped_bang": "The shell tool turns `!` into `\\!`, even in quotes, which breaks filters and scripts: write "
    "them without `!` and `!=`.",
    "relative_cd": "The shell stays in the folder of the last `cd`, so paths from the repository root then fail: use "
    "absolute paths, or `cd` in a subshell.",
    "powershell_chain": "The shell is Windows PowerShell, which has no `&&`: join commands with `;`.",
    "lost_backslashes": "The shell is Bash on Windows, which drops backslashes: write paths with forward slashes.",
    "blocked_sleep": "The host blocks a command that starts with a long `sleep`: use the command's own way of waiting, "
    "or run it in the background.",
}
# So do these, which are about one command of one project.
PROJECT_RULES = {
    "ignored_path": "Git ignores {thing}, and `git add` refuses it: leave it out of commits unless told otherwise.",
    "protected_branch": "The branch {thing} is protected: push another one and open a pull request.",
    "port_in_use": "The port of {head} is often in use: see whether the server is already running before you start it.",
    "time_limit": "{head} can outlast the shell tool's time limit: give it a longer one, or run it in the background.",
}


def advice(facts: Mapping[str, str]) -> str:
    """Empty where the session showed no fix, or none that is safe to repeat."""
    cause, head, thing = facts.get("cause", ""), facts.get("head", ""), facts.get("thing", "")
    if cause in SHELL_RULES:
        return SHELL_RULES[cause].format(thing=thing)
    if cause in PROJECT_RULES:
        return PROJECT_RULES[cause].format(thing=code(thing), head=code(f"{head} {facts.get('flags', '')}".strip()))
    remedy = _remedy(facts.get("fix", ""), facts.get("change", "").replace(APART, " "), facts)
    if not remedy or programs.is_unsafe(remedy) or MARK in remedy:
        return ""
    fix, error, then = facts["fix"], facts.get("error", ""), remedy[0].lower() + remedy[1:]
    if cause == "unknown_flag":
        return f"{code(head)} has no {code(thing)} here: {then}."
    if cause == "missing_program" and "heads" not in facts:
        return f"{code(thing)} is not on PATH: {then}."
    if cause == "refused":
        return f"{remedy}, which is blocked here."
    if "blocked" in facts:
        return f"The sandbox blocks {facts['blocked']}: {then.replace('the sandbox', 'it')}."
    message = cited("Operation not permitted" if cause == "sandbox" and "not permitted" in error else gist(error))
    if fix == "escalation":
        return (
            f"{code(head)} fails inside the sandbox{message and ' with ' + message}: {then.replace(code(head), 'it')}."
        )
    if not message or (cause == "ordinary" and fix in ("command", "folder")):
        return f"{remedy}."
    if fix in ("command", "rewrite", "example"):
        return f"{remedy}, which fails with {message}."
    if "sometimes" in facts and not (fix == "flag" and facts.keys() & {"on", "under"}):
        return f"If {code(head)} fails with {message}, {then.replace(code(head), 'it')}."
    return f"{remedy}, or it fails with {message}."


def _remedy(fix: str, change: str, facts: Mapping[str, str]) -> str:
    typed = facts.get("typed", "")
    head = facts.get("heads") or code(typed if typed.startswith("./") else facts.get("head", ""))
    if fix == "escalation":
        return f"Ask for approval to run {head} outside the sandbox on the first try"
    if fix == "unwrapped":
        return "Run commands without it"
    if fix == "variable":
        return f"Run {head} with {code(change)}"
    if fix == "folder":
        return f"Run {head} from {'the repository root' if change == '.' else code(change + '/')}"
    if fix == "setup":
        return f"Run {code(change)} before {head}"
    if facts.get("cause") == "unknown_flag" and fix in ("flag", "command", "rewrite"):
        return f"Use {code(change)}" if change and fix != "rewrite" else "Do not pass it"
    if fix == "command":
        typed = facts["program"] if change.endswith(f" {facts['program']}") else facts.get("typed", "")
        return f"Use {code(change)}" + ("" if facts["cause"] == "missing_program" else f", not {code(typed)}")
    if fix == "flag" and "under" in facts:
        return f"With {code(facts['under'])} set, pass {code(change)} to {head}"
    if fix == "flag":
        return f"Pass {code(change)} to {head}" + (f" for {code(facts['on'])}" if "on" in facts else "")
    if fix == "rewrite" and change and "before" in facts:
        return f"Call {head} with {code(change)}, not {code(facts['before'])}"
    if fix == "example":
        return f"Call {head} like {code(change)}, not {code(facts['before'])}"
    return ""
