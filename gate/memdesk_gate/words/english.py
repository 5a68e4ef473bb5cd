"""English words, in lower case, as the containment and similarity rules read them."""

from memdesk_gate.words import listed

STOP_WORDS = listed("""
    a an the i me my we us our you your he him his she her they them their it its user users s t m d ve ll re
    am is are was were be been being has have had do does did don doesn not no never and or of in on at to by
    for from with as into about up out very really also too so that this there every each all some any per
""")
