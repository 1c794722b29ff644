"""File names as text."""

import unicodedata


def shown(path: bytes) -> str:
    r"""The name as it is, with `\xe9` for a byte that is not UTF-8."""
    return path.decode("utf-8", "backslashreplace")


def folded(text: str) -> str:
    """For comparing: without case, and with accents in one form."""
    return unicodedata.normalize("NFC", text).casefold()
