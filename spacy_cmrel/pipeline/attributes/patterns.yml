# The rules of cmrel_attributes. They match normalized text: lower case, with ASCII digits and
# punctuation (but for 。 and 、), and with each run of whitespace reduced to one character.
# In a pattern, <name> stands for another entry of either section.

# Each entry is a list of literal words, separated by spaces. The longest match wins.
words:
  # Words that may stand between a drug and a value that follows it.
  trailing_word: >-
    注 片 片剂 胶囊 颗粒 针 针剂 液 注射液 肠溶片 缓释片 控释片 分散片 特充 类 类药物 类似物 药物 制剂
    单药 方案 治疗 化疗 维持 辅助 新辅助 姑息 姑息性 一线 二线 三线 全身 联合化疗 同步 靶向 内分泌 强化
    抗感染 抗炎 消炎 抗病毒 抗凝 抗血小板 降压 降糖 降脂 调脂 止痛 镇痛 退热 止吐 抑酸 护胃 保肝 利尿 化痰 平喘 对症
    控制血压 控制血糖 等 共 共计 约 各 均 为 至 达 仅 需 应 应在 可 可在 可以 一般 一般在 通常 短期 双联 较大 达到 每日 每天 已 行 予 给予 持续 连续 连用 连服 规律 规范 正规 从 如 长期 间断 临时 缓慢
    每次 一次 1次 剂量 用量 总量 总剂量 日剂量 起始 初始 首剂 首次 首次量 负荷量 最大量 维持量 成人 儿童 分次 最佳 有效 目标 平均 负荷 最大 最高 最小 推荐 常规 用法 用法用量 疗程
    加量 减量 加至 减至 增至 增加 减少 调整 不超过 服用 服 使用 应用 给药 用药 起 开始 左右 以上
    早 中 午 晚 早上 中午 晚上 早晨 晨起 晚间 空腹 餐前 餐后 餐时 饭前 饭后 三餐前 早餐前 午餐前 中餐前 晚餐前 早餐后 晚餐后 早晚 早晚餐前
  # Words that may stand between a value and a drug that follows it.
  leading_word: >-
    基础 餐时 外源性 以上 的 予 给予 用 使用 应用 加用 服用 服 小剂量 大剂量 单药 药 药物 降糖药 降糖药物 降压药 降压药物 制剂 包括 如 为 有 了 过
  # Words that may stand between a test and its result.
  result_word: >-
    数 计数 总数 浓度 为 是 示 提示 显示 呈 约 达 至 到 在 于 仅 均 仍 可 值 结果 回报 水平 测定 检测 检查 定性 定量 测 测得 复查 自测
    最高 最低 高达 低至 升至 降至 升高 增高 降低 下降至 下降到 上升至 上升到 波动 波动于 控制在 维持在 转为 由 从 曾 平均
  specimen: >-
    血 血清 血浆 全血 外周血 静脉血 动脉血 末梢 指尖 尿 尿液 24小时尿 24h尿 粪 粪便 大便 便 脑脊液 胸水 腹水 痰 经皮
    空腹 随机 餐后 餐前 空腹末梢 餐后末梢 空腹静脉 餐后2小时 餐后2h 餐后两小时 餐后2小时末梢
  test_suffix: 数目 计数 数 总数 浓度 百分比 百分数 百分率 比例 比率 绝对值 定量 试验 %
  test_name: >-
    白细胞 红细胞 血红蛋白 血色素 血小板 中性粒细胞 淋巴细胞 单核细胞 嗜酸性粒细胞 嗜碱性粒细胞 网织红细胞
    红细胞压积 红细胞比容 平均红细胞体积 血沉 红细胞沉降率 wbc rbc hb hgb plt neut neu hct mcv mch mchc esr
    c反应蛋白 c-反应蛋白 超敏c反应蛋白 降钙素原 crp hs-crp hscrp pct
    血糖 糖化血红蛋白 糖化白蛋白 c肽 酮体 乳酸 glu fpg fbg 2hpg hba1c lac
    谷丙转氨酶 谷草转氨酶 丙氨酸氨基转移酶 天冬氨酸氨基转移酶 门冬氨酸氨基转移酶 天门冬氨酸氨基转移酶 碱性磷酸酶 γ谷氨酰基转移酶 γ-谷氨酰转移酶
    谷氨酰转肽酶 γ-谷氨酰转肽酶 总胆红素 直接胆红素 间接胆红素 胆红素 总胆汁酸 总蛋白 前白蛋白 胆碱酯酶
    alt ast alp ggt tbil dbil ibil alb 淀粉酶 脂肪酶 amy
    肌酐 尿素氮 尿酸 肾小球滤过率 肌酐清除率 内生肌酐清除率 胱抑素c scr crea bun urea egfr
    总胆固醇 胆固醇 甘油三酯 低密度脂蛋白 高密度脂蛋白 低密度脂蛋白胆固醇 高密度脂蛋白胆固醇 非高密度脂蛋白胆固醇
    同型半胱氨酸 ldl-c hdl-c ldl hdl
    肌酸激酶 肌酸激酶同工酶 乳酸脱氢酶 肌红蛋白 肌钙蛋白 肌钙蛋白i 肌钙蛋白t 高敏肌钙蛋白 高敏肌钙蛋白i 高敏肌钙蛋白t
    脑钠肽 ck-mb ldh ctni ctnt bnp nt-probnp 射血分数 左室射血分数 lvef
    凝血酶原时间 活化部分凝血活酶时间 凝血酶时间 国际标准化比值 纤维蛋白原 d-二聚体 d二聚体 aptt inr fib
    血钾 血钠 血氯 血钙 血磷 血镁 酸碱度 氧分压 二氧化碳分压 碳酸氢根 实测碳酸氢根 丙氨酸氨基转换酶 标准碳酸氢根 实际碳酸氢根 碱剩余
    ph po2 pco2 pao2 paco2 hco3 hco3-
    促甲状腺激素 甲状旁腺激素 tsh ft3 ft4 pth hcg β-hcg 铁蛋白
    甲胎蛋白 癌胚抗原 前列腺特异性抗原 afp cea psa nse scc ca125 ca-125 ca199 ca-199 ca19-9 ca153 ca15-3 ca724 ca72-4 ca72.4 ca242
    尿蛋白 24小时尿蛋白 24h尿蛋白 尿糖 尿胆原 尿比重 尿微量白蛋白 潜血 隐血 血培养 尿培养 痰培养
    乙肝表面抗原 hbsag hbsab hbeag hbeab hbcab hbv-dna hcv-rna
  # Names that are also drugs or other abbreviations. They count only before a number with a unit.
  ambiguous_test_name: >-
    钾 钠 氯 钙 磷 镁 铁 葡萄糖 白蛋白 球蛋白 尿素 叶酸 维生素b12
    k k+ na na+ cl cl- ca n l ne cr ua tc tg ck pt tt be ef tp t3 t4 gfr d-d
  # Words that a test's name cannot continue.
  test_introducer: >-
    查 测 示 见 验 检 果 报 中 时 后 前 日 天 晨 者 儿 现 且 但 及 和 与 或 伴 其 的 院 诊 为 如 若 当 均 次 高 低
    常规 功能 肝功 肾功 生化 血脂 电解质 分析 血气 酶谱 心肌酶 标志物 标记物 凝血 血象 平素 期间 今 因 予
  lesion: >-
    结节 肿 瘤 癌 包块 团块 占位 息肉 结石 溃疡 病灶 病变 灶 淋巴结 赘生物 新生物 斑 影 回声 暗区 积液 空洞
    隆起 硬结 糜烂 缺损 创面 伤口 裂口 破溃 皮损 疹 疱 痣 疝 憩室 转移 ca

# Each entry is a list of alternative regular expressions. The first that matches wins.
patterns:
  han: ['[\u3400-\u9fff]']
  quote: ['["'' ]']
  conjunction: ['以及|联合|[、+/和及与或加]']
  # Text from a PDF may have a space after the decimal point.
  number: ['[0-9]{1,3}(?:,[0-9]{3}){1,2}(?![0-9])', '[0-9]{1,9}+(?:\.[0-9]{1,6}+|\. [0-9]{1,3}+(?![-./年月]))?+']
  number_start: ['(?<![0-9])(?<![0-9]\.)']
  dash: [' ?(?:-{1,2}|[~—–〜]|至|到) ?']
  range: ['<number>(?:<dash><number>)?']
  comparison: ['[<>≤≥≦≧]=? ?', '&[lg]t;', '[大小高低]于']
  times: [' ?[×x*✕] ?']
  chinese_number: ['[一二两三四五六七八九十半]{1,3}']
  count: ['[0-9]{1,3}(?:\.[0-9])?(?:<dash>[0-9]{1,3})?', '<chinese_number>(?:<dash><chinese_number>)?']

  # Drugs
  value_initial: ['[0-9a-z<>≤≥+一二两三四五六七八九十半数每隔分早晚睡必按需顿口静皮肌舌含吞嚼冲雾吸外滴泵微持注输推腹胸鞘关动膀灌纳塞鼻胃经肛阴局涂日餐饭午血不高低加溶入]']
  # Prescriptions are often typed with no spaces: 150mgivgttd1.
  latin_end: ['(?=[^a-z]|$|<latin_frequency>|<latin_route>|d[0-9]|x ?[0-9])']
  latin_frequency: ['q[0-9]{1,2}[hdw]', '[btq]\.i\.d', 'q\.[dn]', '[btq]id|[bt]iw|qod|q[dnwm]|prn|sos|st|hs']
  latin_route: ['iv[. ]?(?:gtt|drip)|ivd(?![0-9])|ivp(?!o)|vd|civ|i\.[vmh]|p\.o|inh|iv|po|im|ih|sc|csii']
  dose_unit:
    - '(?:mg|[μu]g|mcg|ml|iu|miu|mu|wu|meq|g|u)(?=<latin_end>)'
    - '毫克|微克|毫升|国际单位|单位|万(?:单位|iu|u)?|[克片粒袋包支丸滴喷揿吸贴㎎]'
  per_unit: ['kg|m\^?2|㎡|min|24 ?h|d(?![0-9l])|h|千克体重|千克|公斤|分钟|小时|[日天次周餐]']
  dose_divisor:
    - ' ?/? ?\( ?<per_unit> ?[·•∙・.*/] ?<per_unit> ?\)'
    - '(?<=-1)d-1'
    - ' ?[/·•∙・.] ?<per_unit>(?:(?<=[gdhn2])[-−]1)?'
  dose:
    # A quantity per volume is a concentration, and one per tablet is a strength.
    - '<number_start>(?:(?:每[日天周餐]|[<>≤≥]|不超过|[高低]于) ?)?(?:<number> ?<dose_unit><dash>(?=<number> ?<dose_unit>))?<range> ?(?><dose_unit>)<dose_divisor>{0,3}+(?! ?/ ?(?:\(|[dm]?l|[片粒支袋瓶升]))'
    - '(?:1/[24]|<chinese_number>)[片粒袋包支丸滴喷揿贴](?!<han>{0,1}[状性样])<dose_divisor>?'
    # Grams are often left out.
    - '<number_start>[0-9]\.[0-9]{1,3}+(?= ?(?:<latin_frequency>|<latin_route>|d[0-9]|口服|静|每[日天]))'
  period: ['[日天周月晚晨早]|小时|星期|分钟']
  frequency:
    - '每<count>[天周]为?[1一]个?(?:周期|疗程)'
    - '(?:每(?: ?<count> ?)?个?(?:<period>|h)|隔[日天周]|<number_start>[1一][日天周]|(?<![0-9月])日)(?:早晚|早|晚)?(?:口服|注射|服用|服|各|分)? ?(?:[≤≥]?<count>|多) ?次(?:或<count>次)?'
    - '<number_start><count> ?次? ?/ ?<count>?(?:[日天周月早午晚]|小时|[dwh](?![a-z]))(?<![0-9]/[0-9]月)'
    - '<number_start><count> ?(?:小时|h|[天周月]) ?[1一] ?次|<count>次每[日天周]|分 ?<count> ?次|早晚各[1一]次|早晚(?=各)'
    - '每 ?<count> ?(?:小时|h|[天周])|每[晚晨]|隔[日天]|睡前|必要时|按需|顿服'
    - '<latin_frequency>(?=<latin_end>)'
  duration:
    - '(?<![0-9.第年月/-])(?:<count>|数)[余多+]? ?个?半?(?:周期|疗程|程|[天周年]|星期|(?<!个)日|月(?![0-9份初底中])|(?:d|w|h|小时)(?![a-z0-9])|h(?=d[0-9]))[余半]?+(?![前期]|方案|[0-9]{1,2}月)'
    - '(?<=[化治]疗)<count>次'
    # Days of a chemotherapy cycle.
    - 'd ?[0-9]{1,2}(?:(?:<dash>|[,、])d?[0-9]{1,2}(?![0-9.]| ?<dose_unit>|[-年月日周天])|d[0-9]{1,2}){0,6}(?![0-9])'
  oral_route: ['口服|含服|含化|吞服|嚼服|冲服|po|p\.o']
  parenteral_route: ['静|皮下|肌|注射|iv|im|ih']
  meal_time: ['[早午晚三]?[餐饭][前后时](?:即刻|立即|(?:<range>|半)(?:min|分钟|小时))?']
  route:
    - '<meal_time>(?:(?:皮下)?注射|口服|服用|嚼服)'
    - '(?:持续)?(?:静脉|皮下|肌肉|肌内|皮内|鞘内|动脉|血管|腹腔|胸腔|膀胱|关节腔?|局部)内?(?:持续|缓慢)?(?:注射|滴注|滴入|点滴|输注|输入|输液|推注|泵入|泵注|灌注|注入|给药)'
    - '(?:舌下)?含[服化]|口服(?!液)|[吞嚼冲]服|静[滴点推注]|肌注|雾化(?:吸入)?|吸入|外[用涂敷]|滴[眼鼻耳]|灌肠|纳肛|塞肛|肛塞|鼻饲|胃管注入'
    - '(?:持续|微量?)?泵{1,2}[入注]|注射(?![液用器剂笔]|针|部位|技术)|输注|推注|(?:静脉|皮下)(?=$|使用|应用|[予给用 0-9])'
    - '<latin_route>(?=<latin_end>)'
  # An untagged diluent, whose volume is not the drug's dose.
  solvent: ['(?:\+|加入|溶于|入) ?(?:[0-9.]{1,3}%)?(?:生理盐水|氯化钠|葡萄糖|盐水|ns|gs)(?:注射液|溶液)? ?[0-9]{1,4} ?(?:ml|毫升)中?']
  drug_alias: [' ?\([^(),;、+]{1,20}\)']
  trailing_filler: ['<solvent>', '<trailing_word>', '[ "''():×x*\[\]]', '(?:30|50|25)r?(?= )', '/(?![0-9])', '(?<=[a-z])\.', '(?<=[次射服注gd])或']
  clause_filler: ['[,、或]', '然后|之后|随后|后改为|改为|后|再|并']
  leading_filler: ['<leading_word>', '[ "'':]', '\)', ',(?=包括)', '\[(?=如)']
  leading_context: ['^', '[^/\u3400-\u9fff]', '[予用行服为或和及与加入注滴推射按以受将在于可整始虑荐的即括对有合至到是考]', '[早晚前次]']
  leading_duration_context: ['(?:接受|[行予]|给予|完成|开始|口服|服用|使用|用了|服了)']
  # A route before one of these describes other drugs: 胰岛素、口服降糖药.
  drug_class: ['(?:降[糖压脂])?药|抗生素|中药|制剂']
  dose_cue: ['(?:用法|剂量|用量|[加减]量|[大荷次持]量|[增减加]至|调整|改为|可按|可从|推荐|可考虑|可根据|应从|递增|总量),?<trailing_filler>{0,4}(?:选择|限制|范围)?[为至到按从]?']
  frequency_cue: ['(?:增加|减少|调整|改)[为至到]', '(?:用法|用量|给药|服药|用药|剂型)[为:,]?']
  duration_cue: ['(?:疗程|连用|连服|用药|服药)(?:一般|通常|应|可)?(?:[为约需:]|不超过|至少)?']
  # A dose per day or per body size needs only a verb or a preposition before it.
  dose_rate: ['(?:mg|[μu]g|u|毫克|微克|单位) ?[/·(]']
  dose_rate_context: ['[,;。]|每次|此后|即|[增加减]到|需要?|使用|应用|服用|给予|可予|接受|或者?|建议|一般为?|通常为?|其中|[如从按以每在]']
  # From a drug to a value in its clause: 甲是常用的口服药, 甲联合乙治疗3个月.
  route_clause_gap: ['(?:均|都)?(?:是|为|属于?|作为)[^,;。\n非不]{0,16}']
  duration_clause_gap: ['[^,;。\n后改再停无者]{0,16}(?:治疗|干预)']
  route_cue: ['(?:需|改为?|可[以在]?|应在?|用法:?|采用|通过|建议|推荐|宜)']
  # Signs of a drug that was not tagged, or of a quantity of something else.
  other_agent:
    - '胶囊|颗粒|注射液|[释溶散]片|[加改换联]用|放疗|输血|饮[水酒食]|摄入|蛋白尿|尿蛋白|排泄|\n'
    - '霉素|西林|头孢|沙星|硝唑|拉唑|沙坦|普利|洛尔|地平|他汀|格列|列汀|双胍|波糖|胰岛素|匹林|格雷|肝素|单抗|替尼|铂|米松|尼松|激素'
  # A duration after one of these applies to every drug of a list.
  regimen: ['(?:方案|化疗)(?:治疗|化疗)?[共行]?']
  discontinued: ['停[用服]?<quote>?']
  oral_form: ['片$|胶囊|颗粒|口服']
  parenteral_form: ['胰岛素(?!促|增)|注射|针$|肝素|诺和[灵锐]|来得时|优泌']

  # Tests and vital signs
  power: ['(?:<times>| )10 ?(?:[\^~*e] ?)?[0-9]{1,2}', 'e\+?[0-9]{1,2}']
  result_unit:
    - '(?:[mμunpf]?(?:mol|g|iu|u|eq)|copies|拷贝|个|毫摩尔|微摩尔|毫克|克|单位)? ?/ ?(?:[mdμu]?l|hpf?|lpf?|24 ?h|24小时|mm3|mmol|mg|g|d|升)'
    - 'ml/min(?:/1\.73 ?m2)?|mm/h|mm ?hg|cmh2o|kpa|毫米汞柱|次/分钟?|次/min|次每分|/分|bpm|[%℃秒]|°c?|摄氏度|(?:fl|pg|s|mmol|[μu]mol)(?![a-z])'
  quantity_with_unit:
    - '<comparison>?-?<range>(?:\+?/(?:<range>|\?))?<power>?(?:%<dash><number>)? ?<result_unit>'
    - '<number> ?\((?:10\^?[0-9]{1,2}|<power>)?<result_unit>\)'
  quantity:
    - '<quantity_with_unit>'
    - '(?:3[4-9]|4[0-3])(?:\.[0-9])?度'
    - '<number> ?(?:kg|cm|公斤|千克|厘米|斤)'
    - '1:[0-9]{1,4}+'
    # A number with no unit, unless it is a date, a list marker, a count, a grade or a dose.
    - '<comparison>?-?(?!(?:19|20)[0-9]{2}[-./年]|1[.、)] ?<han>)(?><range>(?:/<range>)?<power>?)(?![-./:][0-9]| ?(?:[余多个+]?[年月日天周次度级期型项号岁例种时点程袋倍]|[余多个]|小时|分钟|单位|治疗量|[克毫]|(?:m?g|ml|i?u|h|d|w)(?![a-z])))'
  qualitative_result:
    - '[弱强]?[阴阳]性(?![率者])|可疑阳性|未见(?:明显)?异常|无(?:明显)?异常|(?:基本|大致)?正常(?![值上下高低人])'
    - '\( ?(?:\+{1,4}|[-—±]|\+[-/]-?|[1-4]\+) ?\)'
    - '(?:[1-4]\+|\+[1-4]|\+-|\+{1,4}+|±)(?![0-9a-z]|<han>)'
  result: ['<qualitative_result>', '<quantity>']
  # 升高2mmol/L is a difference, whereas 升高至2mmol/L is a result.
  result_gap:
    - '(?: ?\((?:[a-z][a-z0-9 -]{0,11}|<han>{2,8}|20[0-9]{2}[-./][0-9./-]{3,5})\)(?<![阴阳]性\)))?+(?:<result_word>|[ :="]|,(?=最[高低]|波动)|\((?=[0-9]++[^+]|[阴阳弱强])){0,8}+(?<![升增]高)(?<!降低)'
  result_list: [' ?(?:分别|依次)', '[、及和与]']
  result_change: ['(?:[,(]? ?(?:最[高低]时?可?[达为至]?|(?:逐渐)?(?:[升降]|升高|降低|下降|上升)[至到为])|→)']
  list_marker: ['[0-9]{1,2}[.、)](?![0-9])']
  test_name_boundary: ['^', '[^a-z\u3400-\u9fff/-]', '<test_introducer>', '/[md]?l|mmhg']
  vital_sign:
    - '(?:体温|[腋肛耳]温|(?<![a-z])t(?:max)?)(?=<result_gap>(?:3[4-9]|4[0-3])(?![0-9]))'
    - '(?:(?:(?<!高)|(?<=最高))血压|(?<![a-z])bp)(?=<result_gap><range>\+?/)'
    - '(?:收缩压|舒张压|血氧饱和度|氧饱和度|指脉氧|(?<![a-z])(?:spo2|sao2|bmi)|胎心率?|心室率|心率|脉搏|脉率|呼吸频率|体重指数)(?=<result_gap><quantity>)'
    - '(?:呼吸|(?<![a-z])(?:hr|rr|p|r))(?=<result_gap><range> ?(?:次|bpm|/分|/min))'
    - '(?:(?<!出生)体重|身高)(?=<result_gap><number> ?(?:kg|cm|公斤|千克|厘米|斤))'

  # Lesions
  length_unit: ['[cm]m(?![a-wyz])|厘米|毫米|公分|[㎝㎜]']
  size: ['<number_start>(?<![a-z])(?:<number> ?<length_unit>?(?:<times>|<dash>)){0,3}<number> ?<length_unit>(?:[23](?![0-9.*×x]))?']
  distance_cue: ['(?:距|[据离至][肛门]|进[镜境]|肋下|剑突下)[^,;。见及有]{0,12}', '(?:[深厚宽]度?|内径|水平|浸润|累及)[约为达]{0,2}']
  absent_cue: ['(?:未见|未及|未[触扪查][及见]|无(?![蒂回痛]))[^,;。见]{0,6}']
  size_word:
    - '最大者?|较大者?|大者|小者|较小者?|其中|分别|大小|[直长短]?径线?|体积|[切截]?面积|[切截]面|范围|[约为达是有的]|一个|一枚|[增缩][大小][至为到]|形成'
    - '[ :"(]'
  # A clause that describes a lesion, and names no other lesion or organ.
  lesion_description:
    - '[^,;。()\n]{0,8}(?:分化|[型级期])|(?:边[界缘]|界限|形态|表面|质地?|活动度?|包膜|密度|信号|回声|呈|色)[^,;。()见及\n]{0,8}|[无有轻]压痛|位于[^,;。()见及\n]{1,12}|较前(?:增大|缩小)|[单多]发|[囊实]性'
  trailing_size_gap:
    - '(?:[影灶样]|[ⅰ-ⅳi-]{1,6}级|[一1][个枚])?(?:\([^()0-9]{1,16}\))?(?:[,(]{0,2}<lesion_description>\)?(?=[,(])){0,4}(?:,{1,2}(?:肿[瘤物块]|瘤体|病灶|癌灶)?)?<size_word>{0,8}+'
  leading_size_gap: [' ?\)?(?:大小|左右|大)?的?(?:[囊实]{1,2}性|[低高等无强混杂合稍]{1,3}(?:回声|密度|信号)|类?椭?圆形|不规则形?|<han>{1,3}[状样型]|质[硬软韧]|磨玻璃|肿大|[宽广]基|[带有无亚]蒂|的){0,3}']
  size_end: ['(?! ?(?:处|以[上下远]|的))(?!(?:大小)?<han>{0,4}<lesion>)']
