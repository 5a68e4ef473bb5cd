"""The column names that an import recognises. Each list runs from the most certain name to the least."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

Role = Literal[
    "text", "scope", "namespace", "user", "agent", "run", "session", "time", "tags", "importance",
    "metadata", "id", "dedupe", "ttl", "speaker", "person",
]  # fmt: skip

_ENGLISH: dict[Role, str] = {
    "text": "text memory memory_text content page_content fact observation note message body sentence "
    "memories facts notes description",
    "scope": "scope",
    "namespace": "namespace tenant tenant_id",
    "user": "user_id user user_name owner_id owner customer_id customer client_id person",
    "agent": "agent_id agent",
    "run": "run_id",
    "session": "session_id",
    "time": "created_at created created_on created_time created_date create_time creation_date date_created "
    "timestamp datetime date time",
    "tags": "tags tag labels categories topics",
    "importance": "importance",
    "metadata": "metadata meta",
    "id": "id memory_id",
    "dedupe": "dedupe",
    "ttl": "ttl",
    "speaker": "speaker speaker_id speaker_name sender sender_id sender_name from role",
    # These are ambiguous: they may name the owner, a title, or whoever wrote the fact down.
    "person": "name who author email account member contact client patient student employee",
}
_CHINESE: dict[Role, str] = {
    "text": "文本 记忆 記憶 记忆内容 記憶內容 内容 內容 正文 事实 事實 笔记 筆記 消息 訊息 描述 备注 備註",
    "scope": "作用域 范围 範圍",
    "namespace": "命名空间 命名空間 租户 租戶",
    "user": "用户id 用戶id 用户编号 用户 用戶 用户名 用戶名 使用者 所有者 拥有者 擁有者 客户 客戶 姓名",
    "agent": "智能体 智能體",
    "time": "创建时间 創建時間 建立時間 创建日期 建立日期 记录时间 时间戳 時間戳 日期 时间 時間",
    "tags": "标签 標籤",
    "importance": "重要性 重要度 重要程度",
    "metadata": "元数据 元資料",
    "id": "编号 編號",
    "speaker": "发言人 發言人 发言者 發言者 说话人 說話人 发送者 發送者 发送人 發送人 角色",
    "person": "名字 作者 账号 帳號 联系人 聯絡人 会员 會員 患者 学生 學生 员工 員工",
}

OWNERS: tuple[Role, ...] = ("scope", "namespace", "user", "agent", "run", "session")
# The keys under which a JSON object may hold its records. A list that others refer to comes before them, as
# entities come before relations.
LISTS = ("results", "memories", "entities", "data", "items", "records", "rows", "facts", "notes", "relations")
# One of these words alone on the first line is a header. "Notes" is not among them, as it could be a note.
LONE_HEADERS = frozenset({"text", "memory", "content", "文本", "记忆", "内容"})
# These hold the text in some files, and in others a remark on it.
REMARKS = frozenset({"notes", "description", "描述", "备注", "備註"})
# In a chat, a speaker with one of these names is the owner of the memory.
THE_USER = frozenset({"user", "human", "用户", "用戶", "使用者"})
TOTALS = frozenset({"total", "totals", "grandtotal", "sum", "合计", "总计", "合計", "總計"})
NO_VALUE = frozenset({"", "-", "—", "n/a", "#n/a", "na", "nan", "nat", "null", "none", "无", "無"})

_REMARK = re.compile(r"(?<=\w)\s*\([^()]*\)\s*$")
_LONGEST = 100


def normalise(name: str) -> str:
    """Normalise a name, so that `created_at`, `createdAt` and ` Created At (UTC)` are equal."""
    plain = _REMARK.sub("", unicodedata.normalize("NFKC", name[:_LONGEST]))
    return "".join(filter(str.isalnum, plain.casefold())) or name.strip()


_KNOWN: dict[str, tuple[Role, int]] = {
    normalise(name): (role, rank)
    for role, english in _ENGLISH.items()
    for rank, name in enumerate(f"{english} {_CHINESE.get(role, '')}".split())
}


def role_of(name: str) -> tuple[Role, int] | None:
    """A name's role, and its rank among that role's names."""
    return _KNOWN.get(normalise(name))


@lru_cache(maxsize=256)
def roles(
    keys: tuple[str, ...], column: str | None = None, owner_column: str | None = None
) -> dict[Role, list[str]]:
    """Map each role to the keys that may fill it, with the most certain first.

    If the user named a column for a role, no other key gets that role, and that column gets no other.
    """
    found: dict[Role, list[str]] = {}
    named: dict[Role, str | None] = {"text": column, "user": owner_column}
    for role, name in named.items():
        if name is not None:
            found[role] = _matching(keys, name)
    taken = {key for matches in found.values() for key in matches}
    for (role, _), key in sorted((known, key) for key in keys if (known := role_of(key))):
        if key not in taken and named.get(role) is None:
            found.setdefault(role, []).append(key)
    return {role: matches for role, matches in found.items() if matches}


def _matching(keys: Iterable[str], name: str) -> list[str]:
    wanted = {normalise(name), f"column{name}"}
    return sorted((key for key in keys if normalise(key) in wanted), key=lambda key: key != name)[:1]
