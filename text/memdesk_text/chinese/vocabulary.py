"""Chinese words for amounts, dates and states, in simplified characters. Weekdays and months are numbers."""

from memdesk_text.lists import listed, meanings, pairs
from memdesk_text.models import Vocabulary

VOCABULARY = Vocabulary(
    units=meanings("""
        cny 元 块, usd 美元 美金, eur 欧元, pound 英镑 磅, yen 日元, 港币 港元, kg 公斤 千克, 斤,
        g 克, mg 毫克, 吨, km 公里 千米, m 米, cm 厘米 公分, mm 毫米, mile 英里, 里, l 升, ml 毫升,
        亩, 公顷, 平方米 平米 平, 寸 英寸,
        ms 毫秒, s 秒, min 分钟, h 小时 个小时 个钟头, day 天 日 号, week 周 个星期 个礼拜, month 月 个月,
        year 年 岁 周岁, 倍, 折
    """),
    dates=meanings("""
        sunday 周日 周天 星期日 星期天 礼拜天 礼拜日, today 今天 今日 今晚, tomorrow 明天 明日 明早 明晚,
        yesterday 昨天 昨日 昨晚, 前天, 后天, 今年, 明年, 去年, 前年, 后年,
        上周 上星期 上个星期 上礼拜, 下周 下星期 下个星期 下礼拜, 上月 上个月, 下月 下个月
    """),
    times_of_day=meanings("am 上午 早上 早晨 清晨 凌晨, pm 下午 傍晚 晚上"),
    negators=listed("不 没 没有 不再 从不 未 别"),
    attributes=listed("""
        住 住在 地址 叫 年龄 生日 出生 职业 工作 经理 邮箱 电话 手机号 时区 截止 房租 工资
        预算 价格 端口 版本 默认 最
    """),
    many=listed("喜欢 养 吃 喝 看 玩 买 学 朋友 认识 听"),
    opposites=pairs("开启 关闭, 批准 拒绝, 结婚 离婚, 已婚 单身, 成功 失败"),
)
