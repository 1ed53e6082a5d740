"""The exception for a problem with what the user passed, and a guess at what was meant."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """A problem with the data or the options. The message names the cause and the remedy."""


def near_miss(word: object, known: Iterable[object]) -> str:
    """A question to end a message with, if a known word is like this one."""
    spellings = {_plain(own): own for own in known if isinstance(own, str)}
    plain = _plain(str(word))
    if "," in plain and all(part.strip() in spellings for part in plain.split(",") if part):
        return " Give several values as a list, which a command separates with spaces."
    close = difflib.get_close_matches(plain, spellings, 1, 0.75)
    close += [own for own in spellings if sorted(own) == sorted(plain)]
    if len(plain) > 2:
        close += [own for own in spellings if f"-{plain}" in f"-{own}" or own[:-1] == plain[:-1]]
    return f' Did you mean "{spellings[close[0]]}"?' if close else ""


def _plain(word: str) -> str:
    return word.lstrip("-–—").casefold().replace("_", "-")
