"""What each producer writes: an endless stream of calls that follows from the seed alone.

Each write's metadata names the write and the facts that it states, so that the checks can tell a repeat, a
copy and a wrong merge without asking the gate what it thinks.
"""

from itertools import count
from random import Random

SCOPES = ("default", "kim", "团队/上海", "agent:{7}", "ops", "王芳", "tenant 42", "archive")

_PEOPLE = "Amara Bruno Chiara Dmitri Elif Farid Greta Hiro Ingrid Jonas Kavya Lars Mateo Noor Oskar Priya"
_VERBS = "ordered painted repaired borrowed sold measured photographed wrapped insured weighed cleaned moved"
_KINDS = "copper wooden striped antique folding spare rusty woollen marble plastic narrow heavy green"
_THINGS = "kettles ladders violins lanterns saddles mirrors barrels carpets kayaks clocks benches drums tents"
_PLACES = "Lisbon Oslo Nairobi Quito Perth Tallinn Osaka Dakar Leeds Turin Hanoi Calgary Porto Graz"
_ENGLISH = [words.split() for words in (_PEOPLE, _VERBS, _KINDS, _THINGS, _PLACES)]
_CHINESE = [
    words.split()
    for words in (
        "王芳 李强 张敏 刘洋 陈静 杨磊 赵婷 黄伟 周杰 吴霞 徐涛 孙悦 马超 朱琳 胡斌 郭莉",
        "订购 修理 借用 出售 测量 拍摄 包装 清洗 搬运 检查 登记 退还",
        "铜制 木质 条纹 古董 折叠 备用 生锈 羊毛 石刻 塑料 小号 加厚 绿色",
        "水壶 梯子 提琴 灯笼 马鞍 镜子 酒桶 地毯 皮艇 挂钟 长凳 腰鼓 帐篷",
        "苏州 成都 厦门 兰州 青岛 昆明 沈阳 桂林 武汉 西安 宁波 拉萨 太原 珠海",
    )
]
_FULL_WIDTH = str.maketrans("0123456789", "０１２３４５６７８９")
# Producers keep roughly in step, so they state the same shared facts at about the same time.
_SHARED_WINDOW = 40


def sentence(fact):
    """A fact is (wording, amount). Those of one wording are near-duplicates that must stay apart."""
    wording, amount = fact
    random = Random(wording)
    chinese = random.random() < 0.4
    who, verb, kind, things, place = map(random.choice, _CHINESE if chinese else _ENGLISH)
    if chinese:
        return f"{who}在{place}{verb}了{amount}件{kind}{things}。"
    return f"{who} {verb} {amount} {kind} {things} in {place}."


def respell(text, random):
    """The same once normalised."""
    return random.choice((text[:-1], f"  {text}\n", text.translate(_FULL_WIDTH), text.replace(" ", "  ")))


def paragraph(random, sentences):
    return " ".join(sentence((random.random(), random.randrange(2, 999))) for _ in range(sentences))


def calls(seed, producer):
    """Lists of `ingest`'s arguments. One of several items is for `ingest_many`."""
    random = Random(f"{seed}/{producer}")
    writer = _Writer(seed, producer, random)
    while True:
        size = random.randint(2, 40) if random.random() < 0.06 else 1
        scope, records = random.choice(SCOPES), []
        for _ in range(size):
            scope = random.choice(SCOPES) if random.random() < 0.05 else scope
            records.append(writer.record(scope))
        yield records


class _Writer:
    def __init__(self, seed, producer, random):
        self._seed, self._producer, self._random = seed, producer, random
        self._numbers = count()
        self._latest = {}  # by scope, the last fact that was this producer's alone
        self._standing = {}  # by scope, the id at the end of its chain of replacements

    def record(self, scope):
        random, number = self._random, next(self._numbers)
        name = f"p{self._producer}-{number}"
        # No other write has this amount, so two facts never share a text by chance.
        amount = 1_000_000 * (self._producer + 1) + number
        own = (f"{self._seed}/{name}", amount)
        latest = self._latest.get(scope)
        facts, more = [own], {"id": name} if random.random() < 0.25 else {}
        kind = random.choices(
            ("new", "shared", "near", "longer", "event", "replacement"), (45, 35, 8, 5, 4, 3)
        )[0]
        if kind == "shared":
            recent = number // _SHARED_WINDOW
            shared = 2 + (recent if random.random() < 0.7 else random.randint(0, recent))
            facts = [(f"{self._seed}/{shared}", shared)]
        elif kind == "near" and latest:
            facts = [(latest[0], amount)]
        elif kind == "longer" and latest:
            facts = [latest, own]
        elif kind == "event":
            facts, more["dedupe"] = [(f"{self._seed}/event", 1)], False
        elif kind == "replacement":
            more = {"id": name, "replaces": self._standing.get(scope)}
            self._standing[scope] = name
        else:
            self._latest[scope] = own
        text = " ".join(map(sentence, facts))
        if kind == "shared" and random.random() < 0.5:
            text = respell(text, random)
        metadata = {"write": name, "facts": [amount for _, amount in facts]}
        return {"text": text, "scope": scope, "metadata": metadata, **more}
