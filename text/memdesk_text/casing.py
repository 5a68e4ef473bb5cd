"""Where case carries meaning. Stored fingerprints depend on these lists: a change needs a new VERSION."""

from memdesk_text.lists import listed

# English.

# These are never names, units or identifiers, so a capital on them means nothing.
GRAMMAR = listed("""
    i i'm i've i'd i'll i’m i’ve i’d i’ll the an my our your his her their its we you he she they it this
    that these those there user user's user’s is are was were am be been has have had does do did not and or
    but of in on at to by for from with as if when every always never please likes loves prefers lives works
    uses
""")

# Whole words when they open a sentence, in English, Russian and Greek.
ONE_LETTER_OPENERS = listed("I Я В У Ο Η")

# An "A" after one of these is the article, not a grade or a label.
BEFORE_ARTICLE = listed("is am was has have had as at for with in on owns drives wants needs uses keeps")

# Capitals on one of these, in a text that is otherwise in lower case, are only emphasis.
EMPHASIS = listed("""
    the not never always very really must only every please does doesn't don't cannot can't likes loves
    hates prefers love hate allergic important strongly absolutely definitely extremely before after without
""")

# Names that are the same thing however they are typed.
NAMES = listed("""
    api json yaml xml html css sql csv pdf http https url cpu gpu ssd usb vpn dns ssh tcp udp aws gcp sdk
    cli ceo cto cfo nasa nba nfl bbc ibm bmw usa nyc mba phd tv dvd ai ui php wifi wi-fi linux ubuntu debian
    macos ios iphone ipad macbook android python java javascript typescript kotlin github gitlab youtube
    linkedin whatsapp wechat tiktok paypal postgresql postgres mysql sqlite mongodb redis graphql docker
    kubernetes pytorch tensorflow numpy fastapi django chatgpt openai powerpoint playstation vscode pycharm
    intellij nginx excel
""")

# Words that are also acronyms. They keep their capitals even when the whole sentence is shouted.
ACRONYMS = listed("""
    us it who aids sad add led ram sap pin sin cad mit swift post get put patch delete path debug null
""")

# A capital makes these another word, wherever they stand.
CAPITONYMS = listed("""
    polish turkey china chile may march august bill will mark rose pat sue rob jack frank grace hope apple
    mercury jaguar puma lent job makefile dockerfile gemfile procfile jenkinsfile
""")

# A capital makes these another word too, except at the start of a sentence.
INNER_CAPITONYMS = listed("""
    nice reading mobile bath split cork jersey guinea panama buffalo phoenix target shell subway visa
    windows word slack zoom teams chrome safari amazon oracle coach gap dove tide sprint orange blackberry
    queen friends lost frozen kiss oasis nirvana eagles bears giants dolphins bulls sharks patriots monopoly
    risk cancer catholic democratic republican conservative liberal labour earth
""")

# After one of these words the capitonym can only be the month or the country.
UNAMBIGUOUS_AFTER = {
    "may": listed("in since until of by from"),
    "march": listed("in since until of by from"),
    "august": listed("in since until of by from"),
    "china": listed("in to"),
    "chile": listed("in"),
}

# A sentence that holds one of these may spell out a secret anywhere.
SECRETS = listed("""
    password passwords passphrase passcode passwd pwd pin token secret ssid username login credentials
    case-sensitive captcha coupon voucher
""")

# The word next to one of these is an identifier.
IDENTIFIER_NOUNS = listed("""
    variable var env constant class field column table schema branch tag label folder directory dir file
    filename function method macro module package bucket key id identifier code flag option parameter
    argument attribute property header enum value string alias command namespace repo repository queue
    struct interface symbol handle slug hash prefix suffix container status network hostname index topic
""")

# The word after one of these is an argument.
COMMANDS = listed("""
    cd ls rm mv cp mkdir chmod chown grep echo checkout import export def press set returns return
""")

# These may stand between an identifier noun and the identifier.
LINKS = listed("is are was be must should named called name set to as equals spelled")

# The number after one of these is a label, so a "!" after it is no factorial.
NUMBER_LABELS = listed("floor port room gate at in on since until version age aged turned level")

# Words whose "!" is part of their spelling.
BANG_WORDS = listed("println print format vec panic assert todo dbg wq qa yahoo jeopardy wham")

# Unit symbols, in lower case, that a different case turns into different units.
UNITS = listed("""
    kb mb gb tb pb kib mib gib tib kbps mbps gbps tbps kbit mbit gbit tbit mw mwh mv ma mah mj mhz mpa pa mm
    nm mg ml ms mn mt cal mev msv gy
""")

# Chinese.

CHINESE_SECRETS = listed("""
    密码 密碼 口令 密钥 密鑰 金鑰 秘钥 令牌 用户名 用戶名 账号 帳號 賬號 大小写 大小寫 验证码 驗證碼 邀请码
    邀請碼 兑换码 兌換碼 优惠码 優惠碼 提取码 提取碼 暗号 暗號
""")

CHINESE_IDENTIFIER_NOUNS = listed("""
    变量 變量 變數 常量 字段 欄位 分支 目录 目錄 文件 檔案 資料夾 类名 類名 表名 列名 库名 庫名 函数 函數
    函式 方法名 参数 參數 命令 指令 标签 標籤 标识 標識 键 鍵 路径 路徑 属性 屬性 枚举 单位 單位 符号 符號
    值
""")

# These name only the word directly before them: "Users 表", but not "用 Numbers 做报表".
CHINESE_IDENTIFIER_HEADS = listed("表 类 類 库 庫 桶 包 方法 队列 隊列 佇列 索引 模块 模組 容器")

CHINESE_LINKS = ("是", "为", "為", "叫")

# German, where any capital may tell a noun from a verb ("der Gefangene floh", "der gefangene Floh").

GERMAN = listed("der das ist und nicht ich sie ihr ihnen ihre ein eine einen wir habe haben sind im zu")
