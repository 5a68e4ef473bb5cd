"""English stems and stop words. The keyword index depends on them: a change needs a new `terms.VERSION`."""

# Words that are also names or months (will, may) are left out, and so are negators.
_STOP = """
a about above after again all also am an and any are as at be because been before being below between both
but by can could did do does doing done down during each few for from further had has have having he her here
hers herself him himself his how i if in into is it its itself just me might more most must my myself of off
on once only or other our ours ourselves out over own same shall she should so some such than that the their
theirs them themselves then there these they this those through to too under until up us very was we were
what when where which while who whom whose why with would you your yours yourself yourselves
"""
STOP_WORDS = frozenset(_STOP.split())

# Forms that a stemmer cannot reach, each after its base.
_IRREGULAR = """
become became, begin began begun, break broke broken, bring brought, build built, buy bought, catch caught,
child children, choose chose chosen, come came, draw drew drawn, drink drank, drive drove driven,
eat ate eaten, feed fed, feel felt, fight fought, find found, fly flew flown, foot feet,
forget forgot forgotten, get got gotten, give gave given, go went gone goes, grow grew grown, hear heard,
hold held, keep kept, know knew known, learn learnt, lend lent, lose lost, make made, man men, meet met,
mouse mice, pay paid, ride rode ridden, run ran, say said, see seen, sell sold, send sent, sing sang sung,
sleep slept, speak spoke spoken, spend spent, steal stole stolen, swim swam, take took taken, teach taught,
tell told, think thought, throw threw thrown, tooth teeth, wake woke, wear wore worn, win won, woman women,
write wrote written
"""
BASE_FORMS = {form: base for base, *forms in map(str.split, _IRREGULAR.split(",")) for form in forms}


def stem(folded: str) -> str:
    return stem_all([folded])[0] if folded.isascii() and folded.isalpha() else folded


def stem_all(folded: list[str]) -> list[str]:
    from Stemmer import Stemmer

    # A stemmer cannot be shared between threads, and a new one costs next to nothing.
    return list(Stemmer("english", 0).stemWords([BASE_FORMS.get(word, word) for word in folded]))


def is_stop_word(folded: str) -> bool:
    return folded in STOP_WORDS
