"""Exact token counters, from libraries that memdesk does not install."""

import json
import os
from pathlib import Path
from typing import Any

from memdesk_desk.tokens import Counter
from memdesk_store.errors import ConfigurationError, InvalidInputError


def tiktoken_counter(model_or_encoding: Any) -> Counter:
    """Return a token counter that counts as tiktoken does, for the `counter` argument of `Memory.desk`.

    `model_or_encoding` is a model's name such as `"gpt-4o"`, an encoding's name, or a `tiktoken.Encoding`.
    Text such as `<|endoftext|>` is counted as ordinary text.

    It needs `pip install tiktoken`, which downloads a named encoding the first time. It raises
    `ConfigurationError` if tiktoken is missing or the download fails, and `InvalidInputError` for a name that
    tiktoken does not know.
    """
    try:
        import tiktoken
    except ImportError:
        raise ConfigurationError("tiktoken_counter needs tiktoken: pip install tiktoken") from None
    encoding = name = model_or_encoding
    if isinstance(name, str):
        known = tiktoken.list_encoding_names()
        try:
            name = name if name in known else tiktoken.encoding_name_for_model(name)
        except KeyError:
            raise InvalidInputError(
                f"model_or_encoding: tiktoken does not know {name!r}. Its encodings are {', '.join(known)}."
            ) from None
        try:
            encoding = tiktoken.get_encoding(name)
        except (OSError, ValueError) as error:
            raise ConfigurationError(
                f"tiktoken could not download {name}. Offline, set TIKTOKEN_CACHE_DIR to a copy of its cache."
            ) from error
    if not isinstance(encoding, tiktoken.Encoding):
        raise InvalidInputError("model_or_encoding: must be a name or a tiktoken.Encoding")
    return lambda text: len(encoding.encode_ordinary(text))


def huggingface_counter(name_folder_or_tokenizer: Any) -> Counter:
    """Return a token counter that uses a Hugging Face tokenizer, for the `counter` of `Memory.desk`.

    `name_folder_or_tokenizer` is a model's name on the Hugging Face Hub, the path of a `tokenizer.json` or of
    its folder, a `tokenizers.Tokenizer`, or a fast tokenizer from `transformers`. The counter never truncates
    or pads, and counts special tokens as ordinary text. A tokenizer that you pass is not changed.

    It needs `pip install tokenizers`. It raises `ConfigurationError` if that package is missing or the
    tokenizer cannot be read, and `InvalidInputError` for an argument of any other type.
    """
    try:
        from tokenizers import Tokenizer
    except ImportError:
        raise ConfigurationError("huggingface_counter needs tokenizers: pip install tokenizers") from None
    given = getattr(name_folder_or_tokenizer, "backend_tokenizer", name_folder_or_tokenizer)
    if isinstance(given, Tokenizer):
        tokenizer = given
    elif isinstance(given, str | os.PathLike):
        path = Path(given).expanduser()
        try:
            if path.exists() or not isinstance(given, str):
                tokenizer = Tokenizer.from_file(str(path / "tokenizer.json" if path.is_dir() else path))
            else:
                tokenizer = Tokenizer.from_pretrained(given)
        except Exception as error:  # The library raises nothing narrower.
            raise ConfigurationError(
                f"No tokenizer.json could be read from {given}, on this disk or on the Hugging Face Hub."
            ) from error
    else:
        raise InvalidInputError(
            "name_folder_or_tokenizer: must be a name, a path, a tokenizers.Tokenizer or a fast tokenizer"
        )
    # Settings are changed in a copy's JSON, which tokenizers 0.x and 1.x share though their methods differ.
    saved = json.loads(tokenizer.to_str())
    ordinary = [token for token in saved.get("added_tokens", ()) if not token["special"]]
    plain = Tokenizer.from_str(
        json.dumps(saved | {"truncation": None, "padding": None, "added_tokens": ordinary})
    )
    encode = (plain.compile() if hasattr(plain, "compile") else plain).encode
    return lambda text: len(encode(text, add_special_tokens=False))
