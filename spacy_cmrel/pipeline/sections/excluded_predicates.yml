# For each section, the predicates that it does not state. A model that reads one sentence at a
# time takes any drug near a disease for its treatment, even where the drug is its cause.
病因: &treatments [药物治疗, 手术治疗, 辅助治疗, 化疗, 放射治疗, 治疗]
危险因素: *treatments
禁忌: *treatments
过敏史: *treatments
不良反应: [临床表现, 并发症]
