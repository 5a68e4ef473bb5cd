"""English. CONTRASTS and SYNONYMS are matched by stem, the rest as written."""

from memdesk_text.lists import listed

MARKS = {
    "negation": "not no never without neither nor non untrue deny denies denied",
    "modality": """
        can able_to know_how_to knows_how_to allowed_to permitted_to capable_of could,
        must have_to has_to had_to need_to needs_to required_to required mandatory obliged_to
            need needs require requires,
        should ought_to supposed_to,
        may might could maybe perhaps possibly, probably likely presumably,
        seem seems seemed apparently appears_to appear_to,
        want_to wants_to wanted_to would_like_to wish_to wishes_to, hope hopes hoping,
        plan_to plans_to planning_to planning plans_on intend intends intending going_to,
        considering considers thinking_of thinking_about, try_to tries_to tried_to trying_to attempted_to,
        decided decides, promised promises, refused refuses, pretend pretends pretended, forgot_to,
        stop_to stops_to stopped_to,
        allegedly reportedly supposedly rumour rumor rumoured rumored claim claims claimed,
        says according_to said say told stated announced reported confirmed,
        becoming training_to studying_to learning_to, optional, recommended suggested advised,
        think thinks believe believes suspects, wrongly falsely mistakenly false
    """,
    "condition": """
        if provided_that as_long_as in_case assuming once subject_to when whenever, unless,
        except apart_from, or either nor,
        because due_to owing_to thanks_to caused_by caused causes causing cause led_to leads_to
            resulted_in results_in as_a_result therefore since so,
        despite although though in_spite_of, instead instead_of rather_than
    """,
    "quantifier": """
        all every each always everyone everybody everything both per, most_of majority,
        usually normally typically generally mostly mainly most, often frequently regularly,
        sometimes occasionally, rarely seldom hardly barely, few, many lots_of a_lot_of numerous,
        only solely exclusively just, almost nearly, partly partially, again, yet, other_day,
        among, too_ overly, temporarily, slightly mildly a_bit somewhat, severely seriously,
        favourite favorite best most
        preferred
    """,
    "tense": "used_to formerly previously former ex no_longer anymore",
    "date": """
        monday mon, tuesday tue tues, wednesday, thursday thu thurs, friday fri, saturday, sunday,
        weekend, weekday workday, january jan, february feb, march, april apr, may_, june, july, august aug,
        september sep sept, october oct, november nov, december dec,
        today tonight, tomorrow, yesterday, ago, morning am_, afternoon pm, evening night tonight pm,
        noon midday, midnight, spring, summer, autumn, winter, biweekly fortnightly,
        next_ coming_, last_ previous_, this_, every_other
    """,
    "number": """
        first, half, quarter_past quarter_after, quarter_to, dozen dozens, hundreds, thousands, millions
    """,
}
OPTIONAL = listed("""
    when whenever just both per required planning going_to most best preferred
    since so regularly yet either nor said say told stated announced reported confirmed
""")

# These count only before a number.
BOUNDS = """
    at_least minimum_of minimum no_less_than no_fewer_than, at_most up_to maximum_of maximum no_more_than
        limited_to capped_at within,
    more_than over above exceeds, less_than fewer_than under below, about around approximately roughly some
"""

REWRITES = """
    cannot: not can, can't: not can, won't: will not, unable to: not can, nobody: no someone,
    no one: no someone, nothing: no something, none: no, dislike: not like, dislikes: does not like,
    hate: not like, hates: does not like, avoid: not, avoids: does not, lacks: has no,
    no longer: not anymore, forbidden: not can, prohibited: not can, not allowed: not can,
    by profession: as job, by trade: as job, for a living: as job, works as: is job, work as: am job,
    alot: a lot of, can speak: speak, can play: play, a few: some, only child: onlychild, only kid: onlychild,
    need not: not need, is used to: is accustomed to, am used to: am accustomed to,
    failed to: did not, fails to: does not, failing to: not, other than: except, just under: under,
    twice: 2 times, thrice: 3 times,
    once a: 1 times per, once per: 1 times per, once every: every,
    daily: every day, everyday: every day, nightly: every night, hourly: every hour, weekly: every week,
    monthly: every month, quarterly: every quarter, yearly: every year, annually: every year,
    annual: every year, a couple of: 2, per cent: percent,
    years old: years, year old: years, in order to: to, as well as: and, next to: near, close to: near,
    prior to: before, ahead of: before, to and from: to, there is: is, there are: are, o'clock:,
    right now: now, out of order: broken, in charge of: responsible for, in the fall: in autumn
"""

UNITS = """
    percent %, usd $ dollar dollars bucks, eur € euro euros, gbp £, cny ¥ yuan rmb, yen jpy, cent cents,
    kg kilo kilos kilogram kilograms, g gram grams, mg milligram milligrams, lb lbs, pound pounds,
    mcg µg μg microgram micrograms, iu, kcal, kwh, mph, kph kmh, hz, khz, mhz, ghz, oz ounce ounces,
    gal gallon gallons, tsp teaspoon teaspoons, tbsp tablespoon tablespoons,
    km kilometre kilometres kilometer kilometers, m metre metres meter meters,
    cm centimetre centimetres centimeter centimeters, mm millimetre millimetres millimeter millimeters,
    mile miles mi, ft foot feet, inch inches, l litre litres liter liters, ml millilitre millilitres
    milliliters,
    ms millisecond milliseconds, s sec secs second seconds, min mins minute minutes, h hr hrs hour hours,
    day days, week weeks, month months, year years yr yrs, °C celsius ℃, °F fahrenheit ℉,
    KB kilobytes, MB megabyte megabytes, GB gigabyte gigabytes, TB terabyte terabytes
"""
PERIODS = listed("second minute hour day night week month quarter year time morning afternoon evening")
SMALL_NUMBERS = """
    zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen
"""
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
ORDINALS = "second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
SCALES = {"hundred": 10**2, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}

ARTICLES = listed("a an the this that these those some any")
BE = listed("is are am was were be been being")
COORDINATORS = listed("and or but , ; / & -")
# Prepositions that put what follows in different roles.
ROLES = """
    to into onto towards toward until till, from since, before by until till, after since, on at in, near, for
"""
FUNCTION = (
    ARTICLES
    | BE
    | COORDINATORS
    | listed("""
        's has have had having do does did will would shall of to into onto towards toward until till from
        since before by after on at in near for with as about than then it its their them they which who whom
        whose where there also too very really currently now ever such so while during through via upon
        someone somebody something my our your me us itself themselves up out off over under
    """)
)
# These stand before a name or after it.
PLACES = listed("river lake mount county district region province university street island hotel")
# These make another place of a name.
NAME_PARTS = listed("new north south east west upper lower greater san santa saint st jr sr ii iii")
DEMONYM_ENDINGS = ("ian", "ians", "ese", "an", "ans", "i", "is")
RANGES = listed("to through until till thru")
# These bear on the word that follows.
FOCUS = listed("only just solely exclusively even nearly almost former ex")
SEQUENCE = listed("after before")
MEANWHILE = listed("following follows followed then once when first since until later earlier prior")
SPANS = {"in": "in", "after": "in", "for": "for", "every": "every", "within": "within"}
# In each line, a word may not stand in for one of another group.
RIVALS = """
    with, without, against
    inside in into within under, outside, behind, beside near, above over
    up, down
"""
SPEAKERS = listed("user i we")

PAST = listed("""
    was were had did ate became began bought broke brought built came caught chose drank drew drove fed fell
    felt flew forgot fought found gave got grew heard held kept knew led left lent lost made met paid ran rode
    said sang sat saw sent slept sold spent spoke stole stood swam taught thought threw told took went woke
    won wore wrote quit
""")
PARTICIPLES = listed("""
    been begun born bought broken brought built caught chosen cut done drawn driven drunk eaten fed flown
    forgotten found given gone got grown held hit hung kept known led left lent lost made met paid put read
    ridden run said seen sent set shot shown sold spent spoken stolen sung taken taught thrown told won worn
    written beaten bitten blown torn
""")
# Their past tense states what is still so.
LASTING = listed("born graduated got named called based located")

CONTRASTS = """
    mother mom mum, father dad, parent, grandmother grandma, grandfather grandpa, aunt, uncle, cousin, niece,\
 nephew, sister, brother, son, daughter, grandson, granddaughter, wife, husband, girlfriend, boyfriend,\
 fiance fiancee, friend, colleague coworker, boss manager supervisor, neighbour neighbor, roommate flatmate,\
 stepmother, stepfather, stepson, stepdaughter
    family, parent, child kid, sibling
    he him his, she her hers
    man guy gentleman, woman lady, boy, girl
    married, engaged, divorced, separated, widowed, single, dating
    red, orange, yellow, green, blue, purple, pink, brown, black, white, grey gray, navy, violet, silver, gold
    north northern, south southern, east eastern, west western, northeast, northwest, southeast, southwest
    left, right
    upper top, lower bottom
    front, back rear
    inside indoors indoor, outside outdoors outdoor
    upstairs, downstairs
    breakfast, brunch, lunch, dinner supper
    buy purchase acquire, sell, rent lease, borrow, lend loan, inherit
    send, receive
    deposit, withdraw
    include, exclude
    grant, revoke
    ascending, descending
    credit, debit
    have own possess, manage, rent, found, foster
    work, volunteer, intern, study
    speak talk, understand, read, write, listen
    teach, learn study
    win, lose
    start begin commence, stop quit cease give_up, finish complete end, pause suspend, resume, restart reboot
    postpone delay defer put_off, cancel call_off
    approve accept, reject decline deny, review, submit
    allow permit, block ban forbid
    enable turn_on switch_on activate, disable turn_off switch_off deactivate
    open, close shut
    add, remove delete erase, archive, hide
    read, write
    push, pull
    upload, download
    increase rise raise grow, decrease fall drop reduce decline
    arrive arrival land, leave depart departure
    hire, fire dismiss sack, resign, retire
    employer, employee
    landlord, tenant
    interviewer, interviewee
    trainer, trainee
    mentor, mentee
    payer, payee
    pass succeed, fail
    like love enjoy adore, need require, tolerate
    want, need require
    allergic allergy, intolerant intolerance, sensitive sensitivity
    psychologist, psychiatrist, therapist
    vegetarian, vegan, pescatarian
    teacher, professor, lecturer, tutor, student, principal
    doctor physician, nurse, surgeon, dentist, pharmacist, vet veterinarian
    bachelor, master, phd doctorate
    production prod, staging, development dev, test
    primary, secondary, replica, backup
    public, private, internal, external
    minimum min, maximum max, average, median
    gross, net
    early earlier, late later
    old older elder oldest eldest, young younger youngest, new newer newest
    high higher, low lower
    more, less fewer
    good well, better, bad badly poorly, worse
    big large huge, small little tiny, medium
    long, short brief concise
    hot, warm, cool, cold, iced
    fast quick quickly rapidly, slow slowly
    light, dark, heavy
    cheap inexpensive, expensive
    full, empty
    walk stroll, run jog, swim, cycle, drive, fly
    sit, stand, lie, kneel
    cut slice chop dice, peel, grate
    knit, sew, crochet, weave
    boil, fry, bake, grill, roast, steam
    laugh, cry, scream shout yell, smile, sing
    watch, play, hold, coach
    bus, train, tram, subway metro underground, taxi cab, car automobile, bike bicycle, motorbike motorcycle,\
 scooter, truck lorry, van
    house, flat apartment
    laptop, desktop, tablet, phone telephone
    email, call, text sms
    hour, day, week, month, quarter, year, minute
"""

SYNONYMS = """
    live reside, have own possess, child kid, name call, answer reply response respond,
    store keep retain save, shop, speak talk, photo picture photograph, sofa couch, jump leap, sea ocean,
    film movie, customer client,
    afraid scared fear frightened, lawyer attorney, parcel package, eat consume, move relocate,
    fix repair resolve, job occupation profession, holiday vacation, glasses spectacles eyeglasses,
    folder directory, config configuration, repo repository, bug defect, ask request,
    use utilise utilize, cost price, prefer preference favour, expire time_out, maths math mathematics,
    road roadway street, people person, football soccer, trip journey, company firm, ill sick, gift,
    colour color, centre center, organise organize, theatre theater, programme program, rubbish trash garbage,
    forest woods, rock stone, plane airplane aeroplane aircraft, rabbit bunny,
    look_after take_care care, beginner novice, happen occur take_place, lead head, teen teenage, perform do,
    publish release, establish create, earthquake quake, kill die dead,
    strong powerful, happy glad, smart clever,
    exercise workout work_out, mobile cell cellphone, hobby pastime, fridge refrigerator, tv television
"""

# A listed synonym alone can stand for one of these: outcomes, and ways in which things change hands.
DECISIVE = listed("""
    pass fail win lose approve accept submit order confirm diagnose suspect cancel postpone pause lend
    borrow rent inherit steal donate fluent basic beginner law adopted nominate invite offer
""")
# Words that add nothing when the rest is the same.
LIGHT = listed("""
    located situated go goes get gets got take takes make makes piece kind type currently called named job
    happen
""")
# To like doing something is not to do it.
LIKING = listed("like prefer fond favourite favorite want fan keen hobby passion interested")
# A thing has one of these at a time, so a second value contradicts the first.
ATTRIBUTES = listed("""
    live reside home address name age birthday born favourite job work employ manager wife husband married
    email phone timezone deadline due rent salary budget price port version located based default password
""")
# Of these there can be any number.
MANY = listed("""
    like love enjoy visit speak know play own have eat drink watch read buy meet try allergic learn want
    friend
    listen collect support travel cook
""")
# States of which one ends the other.
OPPOSITES = """
    enable disable, open close, allow block, approve reject, public private, married divorced, married single,
    pass fail, full empty, light dark, left right, valid invalid, available unavailable, active inactive,
    lock unlock, paid unpaid, online offline
"""
NEGATIVE_PREFIXES = (
    "un",
    "in",
    "im",
    "ir",
    "il",
    "dis",
    "non",
    "de",
    "anti",
    "mis",
    "a",
    "re",
    "pre",
    "step",
)
