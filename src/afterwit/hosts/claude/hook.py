"""Claude Code's hook payloads."""

import os

from afterwit.hosts.hook import Hook, Payload


class Payloads(Hook):
    def is_unattended(self, payload: Payload) -> bool:
        return os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk-") or super().is_unattended(payload)
