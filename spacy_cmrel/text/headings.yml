# Words that name a part or a kind of document. A heading that ends in one is not itself a topic.
section_words: >-
  治疗 疗法 诊断 诊疗 诊治 防治 鉴别 表现 症状 体征 病因 机制 机理 病理 生理 检查 检査 检验 检测 预防 预后 护理 管理 随访 康复
  并发症 合并症 后遗症 适应症 适应证 禁忌症 禁忌证 禁忌 流行病学 病因学 病原学 分型 分类 分期 分级 因素 定义 概念 概述 简介
  前言 引言 背景 摘要 目的 方法 结果 结论 讨论 总结 小结 文献 附录 致谢 资料 材料 对象 标准 原则 方案 措施 要点 依据 特点 特征
  指征 用法 用量 成分 性状 规格 作用 性别 姓名 年龄
  评估 筛查 监测 处理 处置 用药 药物 手术 化疗 放疗 选择 事项 反应 建议 意见 指南 共识 规范 路径 进展 研究 分析 说明 说明书
  记录 报告 病历 病例 通知 制度 流程 主诉 史 查体 情况 经过 医嘱 计划 所见 印象 描述 信息 指导 教育 其他 总论 总则 系统疾病
  不良反应 不良事件 副作用 副反应 原因 诱因 改变 变化 转归 转诊 就医 就诊 住院 饮食 营养 运动 锻炼 调养 调理 保健 生活 方式 干预
  控制 支持 目标 时机 疗程 剂量 疗效 效果 评价 评分 判断 途径 传播 传染源 人群 危害 影响 解剖 现状 展望 问题 问答 误区 提示 须知
  目录 要求 范围 内容 步骤 操作 程度 病程 辨证 论治 病机 急救 抢救 试验 测定 结语 附件 备注 关键词 概况 发病率 患病率 死亡率
# Words that may stand between a topic and a section word, as in 肺炎的临床诊疗指南.
links: 的 与 及 和 、 临床 基层 专家 中国 实践 实验室 影像学 辅助 发病 危险 高危 常见 主要 一般 患者
# How names of conditions end. A heading that ends so is a topic at any depth.
condition_endings: >-
  病 炎 症 癌 瘤 征 疹 疮 癣 痔 瘘 疝 疸 痫 疾 喘 痹 瘫 痛 感染 衰竭 障碍 损伤 中毒 结核 结石 溃疡 梗死 梗阻 栓塞 血栓 贫血
  出血 血压 硬化 休克 卒中 中风 骨折 脓肿 囊肿 水肿 气肿 气胸 畸形 失常 不全 不良 亢进 减退 增生 狭窄 扩张 缺损 缺乏 疏松
  麻风 痛风 流感 感冒 腹泻 便秘 失眠 肥胖 颤动 房颤 紫癜 狼疮 梅毒 伤寒 霍乱 水痘 破伤风 青光眼 白内障 病变
  发作 血栓形成 脱位 脱垂 破裂 穿孔 坏死 坏疽 积液 积水 息肉 痉挛 麻痹 萎缩 曲张 夹层 阻滞 早搏 过速 过缓 骤停 痴呆 闭锁 未闭
# Short names that end so and still name no condition, as in 抗感染治疗.
not_conditions: >-
  对症 重症 轻症 急症 炎症 抗感染 抗炎 消炎 抗病 抗癌 抗肿瘤 抗结核 抗休克 抗血栓 抗癫痫 止痛 镇痛 平喘 降血压 发病 患病 疾病
  本病 原发病 基础疾病 预防感染 控制感染 合并感染
# How names of drugs, procedures, stages and populations end. They continue the topic above them.
subtopic_endings: >-
  药 剂 类 片 胶囊 颗粒 液 丸 散 汤 膏 素 疫苗 单抗 西林 沙星 唑 平 普利 沙坦 洛尔 他汀 替尼 韦 松 胍 胺 酮 醇 酸 钠 钾 钙 酯 碱
  苷 啶 嗪 芬 林 宁 定 辛 汀 坦 肟 南 酚 灵 泮 仑 脲 肽 酶 术 法 镜 图 超声 ct mri x线 期 型 级 度 性 者 儿 儿童 人 妇 妇女 男性 女性
# A title with one of these asks about the topic above it.
question_words: 哪 什么 如何 怎么 怎样 为何 何时 是否 能否 多久 多少 吗
