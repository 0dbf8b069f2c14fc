"""The service's errors. Each has a stable code, and a message that is safe to show to the caller."""


class Problem(Exception):
    code = "internal_error"

    def __init__(self, message: str, *, code: str | None = None, parameter: str | None = None) -> None:
        """`parameter` is the one at fault, so that a form can put the message beside its field."""
        super().__init__(message)
        self.parameter = parameter
        self.code = code or self.code


class Undecodable(Problem):
    """The bytes are not what their content type says."""

    code = "undecodable"


class Invalid(Problem):
    """A parameter, file or setting was understood, and is wrong."""

    code = "invalid"


class BadParameter(Invalid):
    code = "invalid_parameter"

    def __init__(self, parameter: str, message: str) -> None:
        super().__init__(message, parameter=parameter)


class Unauthorized(Problem):
    code = "unauthorized"


class Forbidden(Problem):
    code = "forbidden"


class NotFound(Problem):
    code = "not_found"


class Conflict(Problem):
    code = "conflict"


class TooLarge(Problem):
    code = "too_large"


class UnsupportedType(Problem):
    code = "unsupported_media_type"


class Unavailable(Problem):
    """Overload or a storage fault: the same request may succeed later."""

    code = "unavailable"
