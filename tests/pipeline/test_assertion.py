"""`cmrel_assertion`. See `tests.pipeline.markup` for the notation of the cases."""

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Span

from spacy_cmrel import Entity, Triplet
from tests.pipeline.markup import build_doc, build_pipeline

CASES = [
    "[肺炎]患者无[发热|n]，有[咳嗽]。",
    "否认[胸痛|n]、[心悸|n]及[气促|n]。",
    "未见明显[积液|n]，但可见[结节]。",
    "[病理征|n]未引出，[乙肝表面抗原|n]（-）。",
    "不除外[肺结核|u]。",
    "少量[积液|u]不除外。",
    "考虑[转移|u]可能。",
    "[肝癌|u]？",
    *(f"[{term}]" for term in ("无痛性血尿", "非小细胞肺癌", "无力", "不规则发热", "无回声区")),
    "[右肺结节]，未见[代谢增高|n]。",
    "[囊肿]较前未见明显变化。",
    "母亲患[乳腺癌|f]。",
    "如有[发热|h]请就诊。",
    "孕妇禁用[利巴韦林|n]。",
    "不推荐使用[激素|n]。",
    "[无尿]、[水肿]和无痛性[血尿]。",
    "无明显诱因出现[发热]。",
    "无[发热|n]但[咳嗽]明显。",
    "无[发热|n]，[咳嗽]3天。",
    "否认[高血压|n]，[糖尿病|n]，[冠心病|n]。",
    "否认[糖尿病|n]家族史。",
    "有[糖尿病|f]、[高血压|f]家族史。",
    "母亲代诉[发热]2天。",
    "[乙肝]患者[丙肝抗体|n]、[梅毒抗体|n]均阴性。",
    "革兰阴性[杆菌感染]。",
    "[肺炎]可能引起[脓胸]。",
    "[肺炎]怎么治疗？",
    "[结节]较大，[恶性|u]待排。",
    "若出现[皮疹|h]应停用[青霉素|n]。",
    "可考虑使用[激素]。",
    "无[发热|n]的[肺炎]也需[胸片]。",
    "不[咳嗽|n]。",
    "既往史：否认[高血压|n]、[糖尿病|n]、[冠心病|n]、[脑血管病|n]等慢性病史\n初步诊断：[肺炎]",
    "[高血压|n]：无\n[糖尿病|n]史：无",
    "[发热|n]：无 [咳嗽]：有",
    "[皮疹]未消失，[咳嗽|n]已消失。",
    "[肺结核]痰涂片阴性，[发热]伴[血培养|n]阴性。",
    "停用[阿司匹林|n]后出现[脑梗死]。",
    "未予抗凝导致[脑梗死]。",
    "不可耐受的[腹痛]，于家中[晕厥]。",
    "什么是[肺炎]？",
    "无[发热|n]\n[咳嗽]3天",
    "患者自发病以来精神尚可，食欲与睡眠一般，否认[胸\n痛|n]、\n[心悸|n]。",
    "无[发热|n]  双肺闻及[湿啰音]",
    "[无症状细菌尿]@一般无需[抗生素|n]。",
    "无[腹痛|n]、[腹胀|n]，无[潮热|n]、[盗汗|n]。",
    *(f"[{term}]" for term in ("无菌性脑膜炎", "四肢无力", "无尿", "肠鸣音消失", "过敏性鼻炎")),
    "[腹部压痛]（+）、[反跳痛|n]（-）",
    "[HBsAg]阳性、[抗HCV|n]阴性",
    "[HBsAg阳性]、[抗HCV|n]阴性",
    "[压痛]明显、[反跳痛|n]阴性",
    "[CA125|n]，[CEA|n]均阴性",
    "无[意识障碍|n]、[抽搐|n]",
    "无意识障碍、[抽搐|n]",
    "无[关节疼痛|n]",
    "无关节[疼痛|n]",
    "无尿频、[尿急|n]",
    "不伴有[头晕|n]",
    "未再[发热|n]",
    "并非[肺炎|n]",
    "从未得过[肝炎|n]",
    "没[发热|n]",
    "否认[高血压|n]，[糖尿病|n]。",
    "否认发作前有[胸闷|n]。",
    "无[恶心|n]，[精神差]，[睡眠差]。",
    "[肺炎]未見[胸痛|n]",
    "無[發熱|n]",
    "否認[高血壓|n]",
    "母親患[乳腺癌|f]",
    "母亲10年前患[糖尿病|f]，长期口服[二甲双胍|f]",
    "父亲60岁时死于[肺癌|f]",
    "家族史：\n[高血压|f]。\n[糖尿病|f]。\n查体：[水肿]",
    "【家族史】[高血压|f]。无[肿瘤|n]。\n【诊断】[肺炎]",
    "## 家族史\n[高血压|f]。\n## 其他\n[肺炎]",
    "家族史：父亲体健。患者本人有[哮喘]。\n",
    "家族史：无。\n[发热]3天",
    "过敏史：[青霉素|a]、[磺胺|a]，用后出现[皮疹]。\n",
    "患者自发病以来精神尚可，食欲与睡眠一般，无[咳嗽|n]\n[高血压]十年",
    "患者自发病以来精神尚可，食欲与睡眠一般，无咳嗽\n[高血压]十年",
    "患者自发病以来精神尚可，食欲与睡眠一般，无明显\n[咳嗽|n]",
    "无[咳嗽|n]\r[高血压]十年",
    "未予重视致[腹痛]加重",
    "不主张[肝硬化]患者继续[妊娠|n]",
    "无[肝硬化|n]的患者可继续[妊娠]",
    "不宜立即[卧床|n]",
    "拟行[胆囊切除术|h]",
    "拒绝行[胃镜检查|n]",
    "[青霉素|a]过敏",
    "否认[青霉素|n]过敏及[哮喘|n]",
    "[发热]待查",
    "门诊拟[胃癌|u]收入院",
    "否认家族中有[血友病|n]",
    "予以[免疫抑制剂]",
    "诱因很多，如[感染]",
    "对[英夫利西单抗|a]过敏",
    "[实变影]，[GM试验|n]、[核酸|n]均阴性",
    "过敏史：[普鲁卡因|a]（[心慌]）。曾用[头孢唑肟]无不适。\n",
]


@pytest.fixture(scope="module")
def detector():
    return build_pipeline("cmrel_assertion")


@pytest.mark.parametrize("names", [["cmrel_assertion"], ["cmrel_sections", "cmrel_assertion"]])
@pytest.mark.parametrize("case", CASES)
def test_entities_keep_their_text_and_get_their_assertion(names, case):
    nlp = build_pipeline(*names)
    doc, expected = build_doc(nlp, case)
    assert [(entity.text, entity.assertion) for entity in nlp(doc)._.entities] == expected


@given(st.lists(st.sampled_from([case for case in CASES if "\n" not in case]), max_size=5))
def test_a_scope_never_leaves_its_sentence(detector, cases):
    doc, expected = build_doc(detector, "。".join(cases))
    assert [(entity.text, entity.assertion) for entity in detector(doc)._.entities] == expected


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("[咳嗽]", None),
        ("否認[高血壓]", "否認"),
        ("[反跳痛]（-）", "（-）"),
        ("[高血压]：无", "无"),
        ("母亲10年前患[糖尿病]", "母亲"),
        ("不主张肝硬化患者继续[妊娠]", "不主张"),
        ("家族史：\n父亲体健。\n[高血压]", "家族史"),
        ("[青霉素]过敏", "过敏"),
    ],
)
def test_the_cue_is_the_source_text_that_set_the_assertion(detector, case, expected):
    (entity,) = detector(build_doc(detector, case)[0])._.entities
    assert entity.cue == expected


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("既往有[高血压]、[糖尿病]，现服[二甲双胍]", [True, True, False]),
        ("既往体健，3天前[发热]", [False]),
        ("10年前患[肺结核]", [True]),
        ("2年前出现[胸闷]", [False]),
        ("否认[肝炎]、[结核]等传染病史", [True, True]),
        ("有[糖尿病]家族史", [False]),
        ("现病史：[咳嗽]。既往史：[哮喘]。\n无[肝炎]。查体：[水肿]", [False, True, True, False]),
    ],
)
def test_historical_is_set_by_cues_and_sections(detector, case, expected):
    doc = detector(build_doc(detector, case)[0])
    assert [entity.historical for entity in doc._.entities] == expected


def test_triplets_follow_their_entities_and_a_set_assertion_stays(detector):
    doc, _ = build_doc(detector, "[肺炎]无[发热]、[咳嗽]")
    disease, fever, _ = doc._.entities
    cough = Entity("咳嗽", "X", 6, 8, assertion="uncertain")
    doc._.triplets = [Triplet(disease, "有", fever, score=0.7), Triplet(disease, "有", cough)]
    assert [(t.assertion, t.score) for t in detector(doc)._.triplets] == [
        ("negated", 0.7),
        ("uncertain", 1),
    ]


def test_marks_the_ents_of_any_pipeline(detector):
    doc = detector.make_doc("无发热")
    doc.ents = [Span(doc, 1, 3, "症状")]
    expected = Entity("发热", "症状", 1, 3, assertion="negated", cue="无")
    assert detector(doc)._.entities == (expected,)


def test_extra_section_names_set_the_assertion():
    nlp = spacy.blank("zh")
    nlp.add_pipe("cmrel_sections", config={"names": {"家族史": ["家系情况"]}})
    nlp.add_pipe("cmrel_assertion")
    doc, expected = build_doc(nlp, "家系情况：[哮喘|f]。查体：[水肿]")
    assert [(entity.text, entity.assertion) for entity in nlp(doc)._.entities] == expected


def test_extra_cues_extend_the_built_in_ones_and_are_saved(tmp_path):
    cues = {
        "before": {"negated": ["木有", "冇見"]},
        "after": {"family": ["见于其母"]},
        "false_cues": ["无锡"],
        "endings": ["倒是"],
        "historical": {"before": ["早年"]},
    }
    nlp = spacy.blank("zh")
    nlp.add_pipe("cmrel_assertion")
    nlp.replace_pipe("cmrel_assertion", "cmrel_assertion", config={"cues": cues})
    nlp.to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    case = "木有[发热|n]倒是[咳嗽]。无锡[流感]。[哮喘|f]见于其母。无[痰|n]。早年冇見[血|n]。"
    doc, expected = build_doc(nlp, case)
    assert [(entity.text, entity.assertion) for entity in nlp(doc)._.entities] == expected
    assert [entity.text for entity in doc._.entities if entity.historical] == ["血"]


@pytest.mark.parametrize(
    ("cues", "message"),
    [
        ({"befor": {}}, "cues .*'befor'"),
        ({"endings": "但"}, "cues.endings .*'但'"),
        ({"before": ["无"]}, "cues.before .*'无'"),
        ({"endings": ["但", "("]}, r"cues.endings .*'\('"),
        ({"historical": {"near": []}}, "cues.historical .*'near'"),
    ],
)
def test_invalid_cues_are_refused(cues, message):
    with pytest.raises(ValueError, match=message):
        spacy.blank("zh").add_pipe("cmrel_assertion", config={"cues": cues})


@pytest.mark.slow
def test_trained_pipelines_include_the_component(nlp):
    assert "cmrel_assertion" in nlp.pipe_names
