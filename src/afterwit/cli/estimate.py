"""Says what a model pass will cost, before anything is sent."""

import sys
from typing import TYPE_CHECKING

from afterwit.cli.terminal import confirmed, is_interactive, say
from afterwit.errors import RefusedError

if TYPE_CHECKING:
    from afterwit.reflect.model_pass import Estimate

ASK_ABOVE_DOLLARS = 1  # below this, naming the model was consent enough


def announce(estimate: "Estimate") -> None:
    say(str(estimate), file=sys.stderr)
    if (estimate.dollars or 0) > ASK_ABOVE_DOLLARS and is_interactive() and not confirmed("Go on?", sys.stderr):
        raise RefusedError("Nothing was sent. `--last N` reads fewer sessions.")
