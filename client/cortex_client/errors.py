"""The one error that Cortex raises on purpose."""


class CortexError(Exception):
    """A refusal or a failure, in one line that names the cause.

    `code` is `invalid` (a wrong argument), `not_found`, `too_large`, `bad_file`, `wrong_project` (not the one
    expected), `conflict` (with what is stored), `unavailable` (no daemon, or no hub), `unauthorized` (by a hub) or
    `failed`.
    """

    def __init__(self, message: str, code: str = "failed") -> None:
        super().__init__(message)
        self.code = code
