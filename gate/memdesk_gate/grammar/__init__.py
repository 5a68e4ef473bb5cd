"""Shallow readers of one sentence, one module a language. What they cannot parse, they refuse."""
