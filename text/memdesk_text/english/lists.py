"""English words, in lower case, as the containment and similarity rules read them."""

from memdesk_text.lists import listed

STOP_WORDS = listed("""
    a an the i me my we us our you your he him his she her they them their it its user users s t m d ve ll
    re am is are was were be been being has have had do does did don doesn not no never and or of in on at
    to by for from with as into about up out very really also too so that this there every each all some any
    per
""")

# What a self-standing statement is made of. A sentence these lists cannot parse is not accepted.

PERSONS = listed("user i we")
THIRD_PERSONS = listed("he she")
DETERMINERS = listed("the my our his her all every each user's")
ARTICLES = listed("a an")
PREPOSITIONS = listed("in on at to by for from with as into under over of near about behind via every")
COPULAS = listed("is are am")
MODALS = listed("does do can must")
NEGATORS = listed("not no never without dislikes dislike hates hate avoids avoid")
ADVERBS = listed("""
    also always never often usually regularly mostly rarely seldom strongly generally typically
""")
NUMBERS = listed("one two three four five six seven eight nine ten eleven twelve twenty thirty hundred")

# Verbs of lasting states and habits. Verbs of speech, belief and change are left out: they can retract.
VERBS = listed("""
    have like love enjoy prefer hate dislike adore avoid live work own rent teach study speak play drink eat
    cook bake drive ride run walk swim cycle hike climb ski surf sail fish camp jog dance sing paint draw
    knit sew write read watch listen collect keep grow raise wear use take go visit attend commute travel
    fly volunteer coach train practise practice manage lead review maintain support follow sleep wake get
    pay buy sell shop build design develop code program host serve store hold contain include require need
    accept return send receive handle process log connect depend deploy ship back sync rotate expire retain
    cache open close start begin meet cost weigh measure last seat offer provide allow limit target compile
    encrypt sign publish organise organize oversee belong sit face bark smoke meditate exercise lift brew
    garden earn make learn mentor tutor feed care share carry call answer check test monitor track approve
    render expose emit generate export import upload download print operate specialise specialize suffer
    fear celebrate spend know bike skate row box compete perform record photograph repair donate subscribe
    order book charge happen arrive want restore breed translate compose carve weave crochet sculpt
    illustrate research clean wash plant harvest roast grill pack stream browse hunt dive snorkel kayak
    paddle wrestle pray worship babysit foster chair direct produce supervise assist advise
    administer coordinate schedule prepare deliver display validate parse index route forward compress
    resize poll consume scan lint format fetch load save mount authenticate integrate communicate
    notify bill employ stock value admire appreciate favour favor tune sketch juggle
""")

LIKING = listed("like love prefer hate want need")

# Verbs that need no object.
ACTIVITIES = listed("""
    smoke smokes swim swims drive drives drink drinks cook cooks ski skis sing sings knit knits paint paints
    meditate meditates dance dances
""")

# Things a person has whose value is a bare name: "User's name is Ana".
NAMED_ATTRIBUTES = listed("""
    name nickname surname favourite favorite preferred language editor hobby manager timezone
""")

# Past events that add to a person's story and undo nothing.
LIFE_EVENTS = listed("""
    grew studied graduated majored visited adopted learned learnt attended bought won built
""")
BIRTH = listed("born raised")

# Predicates that say something concrete in one word.
ATTRIBUTES = listed("""
    red blue green yellow black white brown grey gray purple pink orange teal tall large small big encrypted
    public private read-only open-source vegetarian vegan left-handed right-handed bilingual utc english
    french german spanish chinese daily weekly monthly nightly hourly go rust diabetic asthmatic colourblind
    colorblind colour-blind color-blind dyslexic deaf pregnant introverted
""")

# What a person can plainly be, beyond ATTRIBUTES and the words of TOPICS.
DESCRIPTIONS = listed("""
    fan lover enthusiast member owner parent mother father mom dad grandmother grandfather runner swimmer
    cyclist gamer reader musician singer pianist guitarist artist painter photographer scientist researcher
    professor librarian journalist translator electrician plumber carpenter mechanic farmer baker surgeon
    therapist consultant veterinarian vet volunteer veteran beginner expert native introvert extrovert
    person owl riser afraid scared interested fluent good fond keen passionate skilled from cm feet canadian
    american british irish italian indian japanese korean brazilian portuguese dutch australian mexican
""")

# Things of daily life and work. A sentence may say anything concrete of one of these.
THINGS = listed("""
    api app application server service database cluster cache queue worker job pipeline build test suite
    repo repository branch project product site website frontend backend client dashboard gateway proxy
    bucket log backup deploy deployment release config configuration schema table port password token
    session timeout limit budget invoice payment order ticket meeting stand-up standup call appointment
    class lesson flight train bus office room desk printer kitchen garden garage house car bike laptop phone
    shop store gym clinic school warehouse library retro wiki team company staff documentation docs code
    file folder disk network wifi deadline birthday mother father sister brother son daughter wife husband
    partner friend colleague boss dog cat metric image report email package module script container
""")

# Participles that describe how any thing is kept or run.
UPKEEP = listed("""
    written stored kept hosted located deployed backed built managed maintained owned reviewed sent served
    signed rotated retained scheduled held parked installed configured licensed billed named called cleaned
    serviced exported imported uploaded published resized compressed cached indexed logged monitored tested
    generated processed handled reported collected delivered printed synced replicated packaged compiled
    formatted validated tracked routed saved powered shipped watered
""")

# Participles that say where a thing runs.
HOSTING = listed("hosted deployed")

WEEKDAYS = listed("monday tuesday wednesday thursday friday saturday sunday weekday weekend")
MONTHS = listed("january february march april june july august september october november december")

# Verbs that open a standing instruction.
IMPERATIVES = listed("""
    use run write keep squash prefer avoid send store add sign review deploy answer reply respond format
    commit test back rotate encrypt tag log include
""")

# People around the user. A sentence that names one may set the scene for the next.
RELATIONS = listed("""
    mother father mom mum dad parent sister brother son daughter wife husband partner girlfriend boyfriend
    child children kid baby aunt uncle cousin niece nephew grandmother grandfather friend colleague coworker
    boss neighbour neighbor roommate landlord owner
""")
PETS = listed("dog cat puppy kitten pet")

# Properties of something else: "the rent" is the rent of whatever came before.
PROPERTIES = listed("""
    rent price cost fee salary budget deadline name title address birthday age size weight colour color port
    timeout limit password version default url host capacity duration dose
""")

# Words that depend on another sentence for their meaning.
ANAPHORS = listed("""
    it its itself this that these those there here they them their theirs such so then same former latter
    above below aforementioned previous preceding following foregoing next other others another either
    neither both none nothing everything anything something nobody everyone anyone someone which who whom
    whose what where why how else ones rest
""")
PERSONAL_PRONOUNS = listed("he she him his her hers himself herself")

# Words by which one sentence can bear on another, by the way they do it.

_DENIAL = """
    false untrue wrong wrongly incorrect inaccurate mistake mistakes mistaken error errors erroneous typo
    typos lie lies lied lying liar fake bogus nonsense rubbish myth myths hoax misinformation misleading
    invalid void null true truth correct accurate right real reality really actual actually fact facts
    opposite reverse contrary otherwise unfounded baseless dubious unreliable untrustworthy unverified
    unconfirmed unproven disputed debunked refuted denied denial disproved fabricated invented forged
    falsified dishonest confused misunderstanding misheard misspoke misread hallucination hallucinations
    delusion delusions delusional valid applicable relevant irrelevant evidence proof basis credibility
    reliable trusted believed verified confirmed confirmation verification sense
"""
_CHANGE = """
    now nowadays currently today tonight tomorrow yesterday recently lately formerly previously originally
    initially once used anymore longer still yet already since until till ago earlier later soon eventually
    temporary temporarily old older outdated obsolete stale expired deprecated superseded replaced
    replacement retracted retraction withdrawn revoked rescinded cancelled canceled cancellation postponed
    rescheduled delayed suspended paused stopped ended finished gone dead died deceased late ex new newer
    changed change changes update updated correction corrected revised reversed reverted undone removed
    deleted disabled dropped moved moving relocated quit left retired fired sold lost broken down offline
    unavailable abandoned scrapped shut past history historical future again instead different cured
    recovered remission refund refunded discontinued decommissioned defunct over off away back
"""
_CONDITION = """
    if unless when whenever while provided providing assuming suppose supposing depending depends subject
    pending conditional condition conditions contingent except exception exceptions excluding exempt
    exemption apart only but however though although whereas despite rather because therefore thus hence
    case cases approval sign-off permission applies apply through during beforehand
"""
_HEDGE = """
    maybe perhaps possibly possible probably probable likely unlikely might may could would should will
    shall seems seem apparently supposedly allegedly alleged reportedly presumably sure unsure certain
    uncertain unclear unknown doubt doubts doubtful guess guesses guesswork estimate estimates approximate
    roughly tentative provisional sometimes occasionally hardly barely almost partly theory theoretical
    hypothetical hypothesis assumption speculation idea ideas thought thoughts mind tbd tbc odds chance
    chances confidence probability likelihood questionable debatable
"""
_REPORT = """
    say says said saying claim claims claimed according told tell tells heard hearsay rumour rumours rumor
    rumors gossip source sources quote quotes quoted statement statements sentence sentences line lines
    words note entry info information memory memories assertion remark belief beliefs opinion question
    questions think thinks believe believes agree disagree remember recall mean means meant author speaker
    narrator
"""
_FICTION = """
    joke jokes joking kidding sarcasm sarcastic ironic irony satire prank pranks lol haha jk example
    examples sample placeholder dummy mock fictional fictitious imaginary pretend pretending roleplay
    role-play persona character story stories tale tales fantasy dream dreams dreaming wish wishes hope
    hopes goal goals aim plan plans planned planning proposal proposed draft scenario simulation simulated
    imagination made-up bluff bluffing exaggeration exaggerated excuse cover alibi ignore disregard forget
    scratch things stuff fun fiction novel plot scene screenplay
"""
CUES = listed(_DENIAL + _CHANGE + _CONDITION + _HEDGE + _REPORT + _FICTION)

# Phrases that mean other than their words, mostly ones in which a cue is harmless, and what to read instead.
IDIOMS = {
    "backs up": "stores",
    "back up": "store",
    "years old": "aged",
    "year old": "aged",
    "new york": "york",
    "new zealand": "zealand",
    "new jersey": "jersey",
    "new delhi": "delhi",
    "older brother": "brother",
    "older sister": "sister",
    "goes by": "is formerly",
    "go through": "go via",
    "goes through": "goes via",
    "gets up": "wakes up",
    "signs off": "signs",
    "teaches history": "teaches historiography",
    "studies history": "studies historiography",
    "command line": "terminal",
    "science fiction": "sci-fi",
    "open source": "open-source",
    "in may": "in june",
}

# A sentence about one of these is about the record, its time or its place, not about something new.
FRAMING_SUBJECTS = listed("""
    year date time day month period era setting context situation status answer result outcome verdict data
    record records text message report account details detail part point item number figure value list claim
    first second last latest current whole entire half most some any rule policy decision arrangement offer
    deal you one no not never please just yes well sorry oops wait film movie book game play
""")

# Function words of languages that share "is", "was" or "am" with English.
FOREIGN = listed("""
    das dat dit niet het een ist nicht und ich der kein onwaar onzin nie geen est pas une faux esto eso
    falso que non nao não ce cela il deze hij zij
""")

# Verbs that take many objects at once: a second one does not replace the first.
MANY_VALUED = listed("""
    have like love enjoy hate dislike adore avoid own speak play drink eat cook bake collect read watch
    listen keep grow visit attend follow support know write review maintain include accept teach study use
    prefer go take run
""")

# These take many objects too, but two bare names after them are rivals: "uses Vim", "uses Emacs".
CHOOSING = listed("prefer use")

# Words that two independent facts often share.
GENERIC = listed("""
    favourite favorite allergic named called day days week weeks morning mornings evening evenings weekend
    weekends daily weekly year years name written stored
""")

# Two sentences on one of these matters may update or contradict each other.
TOPICS = {
    "home": listed("lives living based resides resident home address rents homeless apartment flat"),
    "work": listed("""
        work works job employer employed unemployed jobless profession occupation career teaches teacher nurse
        doctor engineer developer programmer lawyer accountant pharmacist chef designer manager student
        freelancer dentist pilot architect writer analyst
    """),
    "partner": listed("""
        single married unmarried divorced widow widowed widower engaged separated bachelor wife husband spouse
        partner girlfriend boyfriend fiance fiancee
    """),
    "children": listed("childless child children kid kids son sons daughter daughters baby newborn pregnant"),
    "siblings": listed("sibling siblings brother brothers sister sisters child"),
    "age": listed("age aged born teenager adult minor"),
    "hand": listed("left-handed right-handed ambidextrous"),
    "height": listed("tall height"),
    "price": listed("free fee fees price cost costs pay paid unpaid payment"),
    "zone": listed("timezone zone utc"),
}

# Matters that link two sentences only when one of them is negative or holds a word of ABSTAINING.
DENIABLE_TOPICS = {
    "meat": listed(
        "vegetarian vegan pescatarian meat beef pork steak steaks chicken bacon lamb fish burgers ham"
    ),
    "dairy": listed("vegan dairy lactose milk cheese eggs butter"),
    "seafood": listed("vegetarian vegan seafood shellfish shrimp prawns crab lobster oysters sushi"),
    "nuts": listed("nut nuts peanut peanuts walnuts almonds"),
    "alcohol": listed("teetotal teetotaler sober alcohol beer wine whisky whiskey vodka cocktails"),
    "caffeine": listed("caffeine coffee espresso latte"),
    "smoking": listed("smoke smokes smoker non-smoker cigarettes cigars"),
    "pets": listed("pet pets animal animals dog dogs cat cats puppy kitten parrot rabbit"),
    "car": listed("car cars vehicle drive drives licence license truck"),
    "health": listed("healthy allergy allergies illness diabetic diabetes asthma"),
}
ABSTAINING = listed("""
    vegetarian vegan pescatarian teetotal teetotaler sober non-smoker allergic intolerant healthy
""")

# A full stop after one of these does not end a sentence.
ABBREVIATIONS = listed("""
    mr mrs ms dr prof mt vs e.g i.e cf viz approx incl excl esp gen gov sen rev capt col lt sgt
""")

# The word after one of these is no abbreviation: "named Max.", "vitamin D.".
NAMING = listed("named called vitamin type plan grade")

# A full stop after one of these abbreviations may end a sentence.
CLOSING_ABBREVIATIONS = listed("""
    sr jr st ft etc inc ltd co corp dept univ no nos vol fig est min max ave rd blvd rep al ca resp ext tel
    apt jan feb mar apr jun jul aug sep sept oct nov dec mon tue wed thu fri sat sun
""")

CONTRACTIONS = {
    "can't": "can not",
    "cannot": "can not",
    "won't": "will not",
    "n't": " not",
    "i'm": "i am",
    "'ve": " have",
    "'re": " are",
    "'ll": " will",
    "'d": " would",
    "he's": "he is",
    "it's": "it is",
    "that's": "that is",
    "there's": "there is",
}
