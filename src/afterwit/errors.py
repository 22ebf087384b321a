"""The errors that afterwit shows to a person: each says what happened, where, and what to do next."""


class AfterwitError(Exception):
    """Something failed or was refused. The command line prints the message and exits with 1."""

    def __init__(self, message: str = "", *, for_person: str = "") -> None:
        """`for_person` stands in for a message that tells a model how to mend its call."""
        super().__init__(message)
        self.for_person = for_person or message


class UsageError(AfterwitError):
    """A command was called wrongly. The command line exits with 2."""


class SettingsError(AfterwitError):
    """A setting has a value that cannot be used."""


class NotFoundError(AfterwitError):
    """No session, finding, proposal, change, run, skill or storage has that id."""


class RefusedError(AfterwitError):
    """A write or a request is not allowed. The message names the step that would make it succeed."""


class ConflictError(RefusedError):
    """The target changed after the edit was planned."""


class MissingExtraError(AfterwitError):
    """A feature needs packages that the base install leaves out."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(
            f"{feature} needs the '{extra}' extra. Install afterwit again with it, by pip, pipx, uv or uvx: "
            f"as '.[{extra}]' in a clone, or as 'afterwit[{extra}] @ git+URL'. 'all' has every extra."
        )
