"""The one exception that bad input raises."""


class InputError(ValueError):
    """Something the user gave cannot be used. The message says what, where, and what to do.

    `setting` names the setting that would put it right, where there is one, so that the page can offer it.
    """

    def __init__(self, message: str, setting: str | None = None) -> None:
        super().__init__(message)
        self.setting = setting
