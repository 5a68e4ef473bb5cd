"""Keyword search finds what is written otherwise, and leaves out what only looks alike."""

import pytest

from tests.support.checks import assert_sound, stored_anywhere

FOUND = {
    "用户喜欢喝乌龙茶": ["烏龍", "乌龙茶", "茶", "他平时喝茶吗"],
    "軟體更新在週五": ["软体", "周五"],
    "用户住在杭州": ["我住在哪个城市"],
    "他养了一只橘猫": ["我的猫叫什么名字", "谁养猫"],
    "昨天和欧阳晓峰开了会": ["欧阳晓峰", "晓峰"],
    "ねこが好き": ["ネコ", "ﾈｺ"],
    "毎朝コーヒーを飲みます": ["こーひー", "コーヒーが好きですか"],
    "차를 샀다": ["차는 어디에"],
    "학교에 갔습니다": ["학교는"],
    "ฉันแพ้กุ้ง": ["กุ้ง", "แพ้"],
    "The Wi-Fi rotates; she reads email.": ["wifi", "WiFi", "e-mail"],
    "Budget: $12,500 or 48000 yen, 16GB.": ["12500", "48,000", "16gb", "16 GB"],
    "Ring +44 7700 900123 or 13812345678.": ["7700900123", "07700 900123", "+447700900123", "138-1234-5678"],
    "An is the new intern.": ["Who is An?", "An"],
    "Kubernetes needs authentication.": [
        "kube",
        "kubern",
        "authenticat",
        "kuberntes",
        "kubernetse",
        "Is kubirnetes up?",
    ],
    "Favourite grey theatre, organised.": ["favorite", "gray", "theater", "organizing"],
    "The neighbor traveled, with a catalog.": ["neighbours", "travelling", "catalogue"],
    "Анна боится больших собак в Казани.": ["собака", "большой", "Казань"],
    "Sie hat zwei Katzen und ein Haus.": ["Katze", "Häuser"],
    "أحب القهوة بالحليب": ["قهوة"],
}
NOT_FOUND = {
    "我的护照放在书房": ["今天的天气怎么样", "你在做什么"],
    "晚上海鲜很便宜": ["上海"],
    "金华的仓库去年盘点": ["最近黄金为什么涨价", "我想去海边"],
    "회의는 금요일에 있습니다": ["내일 날씨는 어때", "비가 왔습니다"],
    "ฉันแพ้กุ้ง": ["วันนี้อากาศเป็นอย่างไร"],
    "猫がいます": ["電車で行きます"],
    "The police planted corn for an hour.": [
        "policy",
        "What is the plan?",
        "corner",
        "four",
        "Is an owl here?",
    ],
}


def test_other_spellings_find_a_note(memory):
    memory.ingest_many(list(FOUND))
    asked = [(query, text) for text, queries in FOUND.items() for query in queries]
    assert [
        query for query, text in asked if text not in [hit.text for hit in memory.search(query)[:2]]
    ] == []
    assert_sound(memory)


@pytest.mark.parametrize("text", NOT_FOUND)
def test_a_shared_character_or_particle_finds_nothing(memory, text):
    memory.ingest(text)
    assert [query for query in NOT_FOUND[text] if memory.search(query)] == []


def test_a_word_that_some_row_has_is_not_taken_for_a_typo_or_a_prefix(memory):
    memory.ingest_many(["Winter is cold.", "The winner smiled.", "A plan exists.", "The planet spins."])
    assert [hit.text for hit in memory.search("winter")] == ["Winter is cold."]
    assert [hit.text for hit in memory.search("plan")] == ["A plan exists."]


def test_erasing_leaves_no_prefix_and_no_phone_number(memory, client):
    secret = memory.ingest("Die Quokkas sind bei 0171 555 0199.")
    memory.ingest("Mira keeps bees.")
    assert memory.search("quok")
    memory.forget(secret.id)
    assert not any(stored_anywhere(client, part) for part in ("quok", "5550199"))
