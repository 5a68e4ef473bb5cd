"""Chinese words, in simplified characters, as the containment rules read them."""

from memdesk_text.lists import listed

# What a self-standing statement is made of. A sentence these lists cannot parse is not accepted.

PERSONS = listed("用户 使用者 我们 我")
THIRD_PERSONS = listed("他 她")
NEGATORS = listed("不 没 讨厌 禁止 戒 无")

# Verbs of lasting states and habits. Verbs of speech, belief and change are left out: they can retract.
VERBS = listed("""
    是 有 在 住 喜欢 喜爱 爱 讨厌 偏好 偏爱 习惯 擅长 会 吃 喝 养 学 教 读 写 看 听 玩 打 踢 弹 拉 唱 跳 画
    跑 骑 开 坐 乘 去 用 穿 戴 做 练 种 收藏 收集 过敏 工作 上班 毕业 出生 来自 负责 维护 管理 担任 从事 叫
    姓 抽 睡 起床 游泳 爬山 散步 健身 锻炼 旅行 怕 患有 运行 部署 监听 保留 保存 存放 存储 备份 支持 采用
    依赖 位于 需要 必须 提供 包含 编写 发布 盘点 营业 举行 召开 开放 关门 默认 同步 记录 审核 属于 容纳 基于
    执行 托管 连接 加密 清理 发送 岁 上学 上小学 上中学 上大学 经营 研究 设计 开发 翻译 修理 销售 制作
    主持 参加 照顾 辅导 钓鱼 滑雪 露营 登山 摄影 下棋 冥想 恐高 近视 晕车 信佛 信奉 关注 订阅 就读 任职 就职
    接入 返回 上载 下载 调用 读取 导出 导入 推送 发给 缓存 压缩 监控 集成 配有 出差 放在
""")

# What may follow 是 or 在, beyond verbs and the words of TOPICS.
DESCRIPTIONS = listed("""
    一名 一位 素食 迷 爱好者 粉丝 会员 球员 司机 作家 人士 地人 国人 京人 海人 州人 川人 南人 北人 东人 西人
    周 星期 点 楼 层 室 号 路 色 中文 英文 北京 上海 广州 深圳 杭州 成都
""")

# Verbs that take many objects at once: a second one does not replace the first.
MANY_VALUED = listed("""
    有 喜欢 喜爱 爱 讨厌 擅长 会 吃 喝 养 学 看 听 玩 打 弹 去 练 收藏 收集 过敏 支持 怕 负责
""")

# A sentence that opens with one of these has no subject of its own, or continues the last one.
DEPENDENT_OPENERS = listed("""
    不 没 也 还 又 再 就 才 都 而 且 并 和 或 则 却 可 别 请 勿 非 无 已 正 将 要 想 能 应 得 对 从 到 于 当
    被 把 给 由 每 总 常 经常 通常 平时 一般 一直 很 太 最 更 全 均 皆 一 哈 呵 嗯 哦 唉 你 您 大家 有人
    时间 日期 年份 地点 背景 情况 状态 结果 结论 答案 内容 消息 信息 记录 数字 期限 范围 对象 原因 规定 决定
    规则 政策 今年 周末 早上 晚上 上午 下午 中午 白天 夏天 冬天
""")

# Verbs that show a missing subject when they open a sentence. Those that also begin common nouns
# (会议, 开发, 学校) are left out.
VERB_OPENERS = listed("是 有 在 住 喜 爱 讨 吃 喝 养 看 听 玩 去 用 做 叫 需 必 写 骑 坐 穿 擅 负")

# People around the user. A sentence that names one may set the scene for the next.
RELATIONS = listed("""
    爸 妈 父 母 哥 姐 弟 妹 儿子 女儿 孩子 宝宝 老公 老婆 丈夫 妻子 爷爷 奶奶 外公 外婆 叔 姨 舅 姑 侄
    朋友 男友 女友 同事 同学 老板 邻居 室友 房东 主人
""")
PETS = listed("猫 狗")

# Properties of something else: 房租 is the rent of whatever came before.
PROPERTIES = listed("""
    房租 租金 价格 费用 工资 月薪 预算 名字 名称 昵称 地址 生日 年龄 身高 体重 职业 专业 爱好 老家 颜色 面积
    端口 超时 上限 密码 版本 容量 剂量
""")

# Words that depend on another sentence for their meaning.
ANAPHORS = listed("""
    这 那 此 该 其 它 他们 她们 上述 以上 前述 上面 前面 下面 后面 以下 下列 如下 前者 后者 上句 前句 上一
    前一 下一 后一 同样 同上 对方 两者 二者 另 别的 一切 什么 怎么 哪 谁
""")

# Words by which one sentence can bear on another, by the way they do it.

_DENIAL = """
    假 错 误 谎 骗 谣 伪 虚 真 实际 事实 属实 不实 证实 核实 确认 确定 不对 正确 准确 不准 否 并非 不是 相反
    反话 胡 瞎 扯 捏造 编造 编的 杜撰 根据 依据 证据 可信 可靠 靠谱 成立 算数 作数 无效 有效 澄清 纠正 更正
    幻 糊涂 出入 问题 争议
"""
_CHANGE = """
    了 曾 已 现在 目前 如今 现已 当时 以前 之前 从前 原来 原先 原本 本来 过去 后来 之后 以后 今后 将 最近
    今天 明天 昨 去年 前年 明年 年前 上个 下个 上周 下周 时候 时期 期间 暂 临时 截至 截止 为止 直到 不再
    过期 过时 作废 废 失效 取消 撤 收回 改 变 换 搬 迁 停 辞 离 退 删 终止 结束 推迟 延期 去世 死 旧 新的
    最新 历史 往事 还没 尚 未 仍 刚 戒 痊愈 下线 掉 安排
"""
_CONDITION = """
    如果 若 要是 除 只 仅 前提 条件 取决 视情 看情 一旦 万一 但 不过 然而 可是 虽 尽管 例外 特例 限于 因
    所以 才 适用 批准 审批 待 才能 超过 达到 低于 高于 需要
"""
_HEDGE = """
    可能 也许 或许 大概 似乎 好像 应该 估计 猜 恐怕 未必 不一定 疑 推测 据 偶尔 有时 理论 不清楚 不知 把握
    不明 存疑
"""
_REPORT = """
    说 称 传 闻 表示 认为 觉得 以为 相信 声明 来源 引用 引自 出自 句 话 言 台词 记得 记忆 观点 看法 同意
    意思 资料来自 资料是
"""
_FICTION = """
    玩笑 笑 逗 吹牛 吹嘘 夸张 讽刺 调侃 梗 段子 例 示范 样本 占位 测试数据 模拟 梦 想 希望 愿 打算 计划 目标
    准备 草 提议 建议 方案 设定 人设 角色 扮演 故事 情节 剧本 忽略 忘 而已 罢了 吗 呢 吧 么 嘛 啦 愚人
    借口 在玩
"""
# Cantonese and literary negators, which the other lists do not cover.
_DIALECT = "唔 嘅 咗 冇 嘢 啲 呢 莫 毋 弗 矣"
CUES = listed(_DENIAL + _CHANGE + _CONDITION + _HEDGE + _REPORT + _FICTION + _DIALECT)

# Phrases in which a cue or an anaphor is harmless, and what to read instead.
HARMLESS = {
    "养了": "养",
    "学了": "学",
    "种了": "种",
    "买了": "有",
    "一只": "1",
    "两只": "2",
    "三只": "3",
    "四只": "4",
    "吉他": "琴",
    "会说": "会",
    "科幻小说": "科书",
    "科幻": "科学",
    "小说": "书",
    "语言": "语",
    "普通话": "汉语",
    "话剧": "戏剧",
    "电话": "电机",
    "数据": "资料",
    "胡萝卜": "萝卜",
    "草莓": "莓",
    "假期": "休期",
    "例会": "周会",
    "上传": "上载",
    "已婚": "成婚",
    "教历史": "教史",
}

# Words and characters that two independent facts often share.
GENERIC = listed("""
    的 每天 每周 每月 每年 每个 每 早上 晚上 上午 下午 周末 平时 经常 通常 常常 非常 特别 很 最 也 还 都 和
    对 一名 一个 一位 一 个 使用 不 没
""")

# Two sentences on one of these matters may update or contradict each other.
TOPICS = {
    "home": listed("住 定居 家在 人在 生活在 租 老家"),
    "school": listed("上学 就读"),
    "work": listed("""
        工作 上班 职业 任职 就职 从事 担任 无业 失业 老师
        教师 护士 医生 工程师 程序员 律师 会计 厨师 设计师 经理 学生
    """),
    "partner": listed("单身 婚 妻 丈夫 老公 老婆 女朋友 男朋友 女友 男友 配偶"),
    "children": listed("孩 儿子 女儿 子女 丁克"),
    "siblings": listed("独生 哥 姐 弟 妹"),
    "age": listed("岁 年龄 出生"),
    "hand": listed("左撇子 右撇子 左手 右手"),
}

# Matters that link two sentences only when one of them is negative or holds a word of ABSTAINING.
DENIABLE_TOPICS = {
    "meat": listed("素 肉 牛排 鸡 鱼 荤"),
    "seafood": listed("海鲜 虾 蟹 贝"),
    "spice": listed("辣 川菜 湘菜"),
    "alcohol": listed("酒 威士忌"),
    "pets": listed("宠物 动物 猫 狗 犬"),
    "car": listed("车 驾"),
}
ABSTAINING = listed("吃素 素食 过敏")
