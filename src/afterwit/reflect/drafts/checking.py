"""Every check of a draft's wording, in one call."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from afterwit.attempt import Attempt
from afterwit.gate.checks import screening
from afterwit.lesson import Fix, Trigger
from afterwit.mine.history import History, Signal
from afterwit.mine.records import Draft
from afterwit.reflect.drafts import refuting, safety, written


def check(
    draft: Draft,
    history: History,
    signals: Sequence[Signal],
    trigger: Trigger | None = None,
    fix: Fix | None = None,
    printed: Iterable[str] = (),
    mined: str = "",
) -> str:
    """Raises a refusal, or says how the draft's commands have fared.

    `printed` is tools' output beyond the errors, and `mined` a text that is already proposed for the repository.
    """
    text = "\n".join(filter(None, [draft.description, draft.text]))
    screening.check("\n".join([text, draft.name, draft.agent]))
    errors = [signal.event.error for signal in signals if isinstance(signal.event, Attempt)]
    standing = "\n".join(correction.old for correction in draft.corrections)
    safety.require_harmless(text, errors, standing)
    stored = list(dict.fromkeys(one.attempt.error for one in history.with_errors))
    safety.require_own_words(
        text, stored, chain(stored, printed), chain([fix.advice] if fix else [], _trusted(history))
    )
    if not draft.personal:
        files = (asset.text for asset in history.assets if asset.level == "project")
        remotes = {digest.project.remote for digest in history.digests}
        public = "\n".join([*files, *remotes, standing, mined])
        safety.require_shareable(text, public, "\n".join([*errors, *(signal.quote for signal in signals)]))
    order = f"Always run `{draft.text.strip()}`." if draft.form == "permission" else text
    refuting.require_the_persons_side(order, history, signals)
    replay = refuting.replayed(text, history, signals, trigger, fix)
    written.require_consistent(draft, history, signals)
    return replay


def _trusted(history: History) -> Iterator[str]:
    yield from (asset.text for asset in history.assets)
    yield from (remark.text for digest in history.digests for remark in digest.remarks)
