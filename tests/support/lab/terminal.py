"""A host's terminal UI inside a lab, driven through tmux."""

import time

from tests.support.lab import wait_until

KEY_SECONDS = 1  # a key that follows at once is taken for part of a paste


class Terminal:
    """It ends with its lab."""

    def __init__(self, lab, command):
        self._lab = lab
        self._tmux("new-session", "-d", "-x", "200", "-y", "60", f"{command}; sleep 600")

    def screen(self):
        return self._tmux("capture-pane", "-p")

    def await_text(self, text):
        try:
            wait_until(lambda: text in self.screen(), f"the screen shows {text!r}")
        except AssertionError as error:
            error.add_note(self.screen())
            raise

    def press(self, *keys):
        for key in keys:
            time.sleep(KEY_SECONDS)
            self._tmux("send-keys", key)

    def enter(self, line):
        self._tmux("send-keys", "-l", line)
        self.await_text(line)
        self.press("Enter")

    def _tmux(self, *arguments):
        return self._lab.run(["tmux", "-u", "-S", "../tmux", *arguments]).stdout
