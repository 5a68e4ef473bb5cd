"""The default token counter: a weighted count of the classes of a text's bytes, and of their pairs."""

import string
from collections.abc import Callable

from memdesk_store.errors import InvalidInputError

Counter = Callable[[str], int]

# A byte in two classes belongs to the later one. Beyond ASCII, these are the first bytes of characters.
_CLASSES = {
    "?": bytes(range(256)),
    ".": string.punctuation.encode(),
    "c": string.ascii_lowercase.encode(),
    "a": b"aiou",
    "x": b"jkqvxz",
    "A": string.ascii_uppercase.encode(),
    "0": string.digits.encode(),
    " ": b" ",
    "\n": b"\n\r\t",
    "H": bytes(range(0xE4, 0xEA)),  # Han
    "R": b"\xd0\xd1",  # Cyrillic
    "L": bytes(range(0xC3, 0xC8)),  # Latin with accents
}
_CLASS_OF = bytes({byte: ord(name) for name, members in _CLASSES.items() for byte in members}.values())
_IN_WORD = bytes.maketrans(b"ax", b"cc")

# In hundredths of a token, fitted to a tokenizer with a small vocabulary (see benchmarks/tokens.py).
_WEIGHTS = (
    # No byte-level tokenizer spends more than a token on a byte, so this is safe for any script.
    (b"?", 100), (b"H", 35), (b"R", 14), (b"L", 200),
    (b"0", 115), (b" 0", 105), (b".", 103), (b"..", -100), (b"\n", 83), (b" ", 4),
    # A common word is one token however long it is, so it is mostly paid for where it begins.
    (b"c", 5), (b"a", 18), (b"A", 79), (b" c", 68), (b" A", 26), (b".c", 160),
    # These are rare in English and common in ids and other languages, which fall into many tokens.
    (b"x", 178), (b"xc", 169), (b"a ", 119), (b"cA", 200), (b"0c", 200),
)  # fmt: skip
_NO_WORD, _NO_WORD_WEIGHT = b"c" * 16, 1000


def estimate_tokens(text: str) -> int:
    """Estimate the number of tokens in a text. This is the default `counter` of a desk.

    It needs no tokenizer and no download, and usually counts too many, so a prompt stays within its budget.
    It can count too few for rare Han characters, and for languages in Latin letters other than English. For
    exact counts, use `tiktoken_counter` or `huggingface_counter`.
    """
    classes = text.encode(errors="surrogatepass").translate(_CLASS_OF)
    total = _NO_WORD_WEIGHT * classes.translate(_IN_WORD).count(_NO_WORD)
    for pattern, weight in _WEIGHTS:
        total += weight * classes.count(pattern)
    return -(-total // 100)


def checked_counter(counter: object) -> Counter:
    """Wrap a caller's counter, so that it raises a clear error if it returns anything but a count."""

    def count(text: str) -> int:
        if not isinstance(tokens := counter(text) if callable(counter) else None, int) or tokens < 0:
            raise InvalidInputError("counter: must be a function from a string to a whole number of tokens")
        return tokens

    return count
