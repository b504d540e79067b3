import pytest


@pytest.mark.parametrize(
    "text, expected",
    [
        ("T 36.5℃ P 80次/分 R 18次/分", "T=36.5℃ P=80次/分 R=18次/分"),
        ("T36.5℃，BP：120/80mmHg", "T=36.5℃ BP=120/80mmHg"),
        ("体温最高达39.2度", "体温=39.2度"),
        ("血压波动于130-150/80-90mmHg", "血压=130-150/80-90mmHg"),
        ("WBC 11.2×10^9/L，N 82%，PLT 90×10⁹/L", "WBC=11.2×10^9/L N=82% PLT=90×10⁹/L"),
        ("查糖化血红蛋白8.1%，血红蛋白98g/L", "糖化血红蛋白=8.1% 血红蛋白=98g/L"),
        ("尿白细胞3+，尿蛋白（-），粪隐血阴性", "尿白细胞=3+ 尿蛋白=（-） 粪隐血=阴性"),
        ("CA125 35.2U/ml，INR 1.1，BE -3mmol/L", "CA125=35.2U/ml INR=1.1 BE=-3mmol/L"),
        ("肌酐由90μmol/L升至210μmol/L", "肌酐=90μmol/L|210μmol/L"),
        ("最高血压200/110mmHg，Hb 80(g/L)", "血压=200/110mmHg Hb=80(g/L)"),
        ("HBsAg、HBeAb阳性", "HBsAg=阳性 HBeAb=阳性"),
        ("CRP<5mg/L", "CRP=<5mg/L"),
    ],
)
def test_finds_common_tests_without_entities(extract_values, text, expected):
    assert extract_values(text, "检验") == expected


@pytest.mark.parametrize(
    "text",
    [
        "高血压10年",
        "分期T3N1M0",
        "葡萄糖250ml，白蛋白10g，输血小板1个治疗量",
        "血糖3天前开始升高",
        "血糖升高2mmol/L",
        "体重下降5kg",
        "引流液淀粉酶900U/L",
        "监测血糖\n2.低盐饮食",
        "①监测血糖②低盐饮食",
        "白细胞2016-03-01复查",
    ],
)
def test_ignores_numbers_that_are_not_results(extract_values, text):
    assert extract_values(text, "检验") == ""


@pytest.mark.parametrize(
    "markup, expected",
    [
        ("[甲] 3.2ng/ml [乙]阳性", "甲=3.2ng/ml 乙=阳性"),
        ("[血小板]数 45×10^9/L", "血小板=45×10^9/L"),
        ("[甲]未查，[乙] 5U/L", "乙=5U/L"),
        ("[甲]、[乙] 5U/L", "乙=5U/L"),
        ("[甲]，某酶 5U/L", ""),
        ("[甲]、[乙]均阴性", "甲=阴性 乙=阴性"),
        ("[甲]、[乙]分别为40、50U/L", "甲=40 乙=50U/L"),
        ("某酶、[乙]分别为40、50U/L", ""),
        ("[甲]/[乙] 0.8", ""),
        ("某酶/[乙] 0.8", ""),
        ("[血常规]：白细胞6.1×10^9/L", "白细胞=6.1×10^9/L"),
        ("[血常规] 24小时尿蛋白1.2g/24h", "24小时尿蛋白=1.2g/24h"),
        ("[血常规]：1.某细胞增多", ""),
    ],
)
def test_links_each_result_to_its_own_test(extract_values, markup, expected):
    assert extract_values(markup, "检验") == expected
