"""Word lists for the guards, one module a language. They hold no logic.

In a list of groups a comma ends each group, the words of a group mean the same, and `_` joins a phrase.

- MARKS: what one text has of these, the other must have too. A word in several groups matches any of
  them, and one that is also in OPTIONAL need not be matched.
- CONTRASTS: each line is a family. Two texts must not pick different groups from it.
- SYNONYMS: these count as one word.
- REWRITES: the first phrase is read as the second.
"""
