"""The one error that the SDK and the command line raise on purpose."""


class TruecountError(Exception):
    """A failure with a stable `code` and a message that names its cause.

    `status` is the HTTP status when the service refused the request.
    """

    def __init__(self, code: str, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.status = status
