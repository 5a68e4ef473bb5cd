"""English words for amounts, dates and states."""

from memdesk_text.lists import listed, meanings, pairs
from memdesk_text.models import Vocabulary

VOCABULARY = Vocabulary(
    units=meanings("""
        percent %, usd $ dollar dollars bucks, eur € euro euros, pound pounds £ gbp lb lbs, cny ¥ yuan rmb,
        yen jpy, cent cents, kg kilo kilos kilogram kilograms, g gram grams, mg milligram milligrams,
        mcg μg microgram micrograms, oz ounce ounces, gallon gallons, tsp teaspoon teaspoons,
        tbsp tablespoon tablespoons, km kilometre kilometres kilometer kilometers,
        m metre metres meter meters, cm centimetre centimetres centimeter centimeters,
        mm millimetre millimetres millimeter millimeters,
        mile miles, ft foot feet, inch inches, l litre litres liter liters, ml millilitres milliliters,
        ms millisecond milliseconds, s sec secs second seconds, min mins minute minutes, h hr hrs hour hours,
        day days, week weeks, month months, year years yrs, celsius °c, fahrenheit °f, mph, kph km/h,
        kb kilobytes, mb megabyte megabytes, gb gigabyte gigabytes, tb terabyte terabytes
    """),
    dates=meanings("""
        monday mondays mon, tuesday tuesdays tue tues, wednesday wednesdays wed, thursday thursdays thu thurs,
        friday fridays fri, saturday saturdays sat, sunday sundays sun, january jan, february feb, march mar,
        april apr, may, june jun, july jul, august aug, september sep sept, october oct, november nov,
        december dec, today tonight, tomorrow, yesterday
    """),
    times_of_day=meanings(
        "am a.m morning mornings, pm p.m afternoon afternoons evening evenings night nights"
    ),
    negators=listed("not no never cannot dislike dislikes"),
    attributes=listed("""
        live reside home address name age birthday born favourite favorite job work manager wife husband email
        phone timezone deadline due rent salary budget price port version located based default password
    """),
    many=listed(
        "like love enjoy visit speak know play own eat drink watch read buy meet try learn want friend"
    ),
    opposites=pairs("""
        enabled disabled, open closed, allowed blocked, approved rejected, public private, married divorced,
        married single, passed failed, full empty, light dark, valid invalid, available unavailable,
        active inactive, locked unlocked, paid unpaid, online offline
    """),
)
