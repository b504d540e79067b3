import pytest


@pytest.mark.parametrize(
    "predicate, values",
    {
        "剂量": "0.5g 100MG 1,000mg 40万单位 ０．５ｇ 5～10mg 130mg/m2 0.2U/(kg·d) 半片 每日25mg",
        "频次": "tid Q8H q.d 每日3次 一天两次 2次/日 每8小时一次 每晚 隔日1次 必要时 日二次",
        "途径": "po ivgtt 口服 静滴 皮下注射 舌下含服 雾化吸入 餐后服用",
        "疗程": "5天 两周 3个月 10余年 6周期 14d d1-14 D1，8",
    }.items(),
)
def test_recognizes_value_and_labels_it_with_predicate(nlp, create_doc, predicate, values):
    for value in values.split():
        triplets = nlp(create_doc(f"予[甲药]{value}。", "药物"))._.triplets
        actual = [(t.predicate, t.object.label, t.object.text) for t in triplets]
        assert actual == [(predicate, predicate, value)]


@pytest.mark.parametrize(
    "markup, expected",
    [
        ("[甲]0.5g tid po", "甲=0.5g|tid|po"),
        ("[甲]150MGIVGTTD1+[乙]1.5GPOBIDD1-14", "甲=150MG|IVGTT|D1 乙=1.5G|PO|BID|D1-14"),
        ("[甲]1g，每21天为1周期", "甲=1g|每21天为1周期"),
        ("[甲]。用法：每次2片，每日3次。", "甲=2片|每日3次"),
        ("[甲]起效快，多数患者需要100mg/d，总疗程2周。", "甲=100mg/d|2周"),
        ("[甲]是常用的口服降糖药。", "甲=口服"),
        ("[甲]按指南正规治疗3个月", "甲=3个月"),
        ("[甲]0. 5mg/ （kg • d），分 2 次", "甲=0. 5mg/ （kg • d）|分 2 次"),
        ("[甲] 10 mg，每 6 小时一次，共 3 天", "甲=10 mg|每 6 小时一次|3 天"),
        ("[甲] 0.25 tid", "甲=0.25|tid"),
        ("[甲]，每次2片，每日3次，连用5天。", "甲=2片|每日3次|5天"),
        ("[甲]（[乙]）1g静滴5天", "甲=1g|静滴|5天"),
        ("[甲]（5mg/片）每次1片", "甲=1片"),
        ("[甲]2g加入生理盐水250ml中静滴", "甲=2g|静滴"),
        ("[甲]10mg，口服[乙]20mg", "甲=10mg 乙=口服|20mg"),
        ("[甲]10mg 口服 [乙]20mg 静滴", "甲=10mg|口服 乙=20mg|静滴"),
        ("[甲]10mg 口服\n[乙]20mg", "甲=10mg|口服 乙=20mg"),
        ("[甲]10mg\n口服[乙]20mg", "甲=10mg 乙=口服|20mg"),
        ("口服[甲]10mg静滴[乙]20mg", "甲=口服|10mg 乙=静滴|20mg"),
        ("予10mg[甲] 20mg[乙]", "甲=10mg 乙=20mg"),
        ("[甲]耐受差，后将剂量减至5mg，qd。", "甲=5mg|qd"),
    ],
)
def test_links_each_value_to_its_own_drug(extract_values, markup, expected):
    assert extract_values(markup, "药物") == expected


@pytest.mark.parametrize(
    "markup, expected",
    [
        ("口服[甲]、[乙]", "甲=口服 乙=口服"),
        ("口服[甲]、[乙]静滴", "甲=口服 乙=静滴"),
        ("口服[甲]及[胰岛素]", "甲=口服"),
        ("[甲]、[乙]治疗1周", "甲=1周 乙=1周"),
        ("[甲]或[乙]每日2次", "甲=每日2次 乙=每日2次"),
        ("[甲]、[乙]各5mg", "甲=5mg 乙=5mg"),
        ("[甲]、[乙]5mg口服", "乙=5mg|口服"),
        ("[甲]1g+[乙]2g方案化疗4周期", "甲=1g|4周期 乙=2g|4周期"),
    ],
)
def test_list_shares_only_values_that_apply_to_all(extract_values, markup, expected):
    assert extract_values(markup, "药物") == expected


@pytest.mark.parametrize(
    "markup, expected",
    [
        ("[甲]100mg+氯吡格雷75mg", "甲=100mg"),
        ("[甲]，10mg地塞米松", ""),
        ("[甲]无效，阿卡波糖剂量为50mg", ""),
        ("[甲]10mg口服[乙]", "甲=10mg"),
        ("服[甲]后腹泻5次/日", ""),
        ("腹泻5次/日口服[甲]", "甲=口服"),
        ("发热3天口服[甲]", "甲=口服"),
        ("呕血200ml静滴[甲]", "甲=静滴"),
        ("[甲]，3天后复查", ""),
        ("停用[甲]3天", ""),
        ("[甲]2年前已停", ""),
        ("[甲]6月2日起加量", ""),
        ("[甲]、口服降糖药", ""),
        ("[甲]。每日3次", ""),
        ("[甲]。\n剂量为5mg", ""),
        ("予[甲]后，尿蛋白降至300mg/d", "尿蛋白=300mg/d"),
        ("予[甲]，另予倍他乐克50mg/d", ""),
        ("[甲]无效后针灸治疗3周", ""),
        ("3.1 每日1次[甲]", "甲=每日1次"),
    ],
)
def test_ignores_value_that_may_belong_to_something_else(extract_values, markup, expected):
    assert extract_values(markup, "药物") == expected
