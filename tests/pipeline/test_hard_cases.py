"""Difficult assertions and headings, with model-labelled expected results."""

import pytest

from tests.pipeline.markup import build_doc, build_pipeline
from tests.text.test_sections import get_section_name, get_topic_name

ASSERTION_CASES = [
    "双肺呼吸音粗，未闻及干、湿性[啰音|n]，心前区可闻及[杂音]。",
    "无[发热|n]伴[咳嗽|n]，偶有[胸闷]。",
    "[头痛]无缓解，并出现[呕吐]。",
    "[腹痛]与进食无关，伴[反酸]。",
    "无意中发现[颈部包块]。",
    "未见[脉管癌栓|n]及[神经侵犯|n]，[淋巴结转移]（3/12）。",
    "[肝]、[脾]肋下未触及，[移动性浊音|n]（－）。",
    "[巴氏征|n]、[克氏征|n]均未引出。",
    "不能完全排除[肺栓塞|u]，已排除[心肌梗死|n]。",
    "目前[结核|u]依据不足。",
    "患者并不是没有[疼痛]。",
    "没有人知道他得了[肺癌]。",
    "其母及一姐均患[甲亢|f]，本人[心悸]半年。",
    "外婆生前有[冠心病|f]。",
    "母亲发现患儿[发热]。",
    "丈夫患[乙肝|f]。",
    "对[头孢|a]类及[磺胺|a]类药物过敏。",
    "[青霉素|n]过敏史：无",
    "[海鲜|a]过敏，表现为[荨麻疹]。",
    "拟于明日在全麻下行[胃癌根治术|h]。",
    "若[体温升高|h]或[伤口渗液|h]，随时复诊。",
    "术后可能出现[出血|h]、[感染|h]。",
    "因[肾功能不全]未使用[造影剂|n]。",
    "[孕妇]及[哺乳期妇女]禁用[利巴韦林|n]。",
    "不推荐[阿司匹林|n]用于[痛风]。",
    "無[畏寒|n]、[發熱|n]，術後[傷口疼痛]。",
    "[高血压|n]（无）、[糖尿病]（有）",
    "[咳嗽]较前好转，无[痰|n]，仍[气促]。",
    "未经治疗的[高血压]可导致[脑出血]。",
    "[尿蛋白]（±）、[尿糖|n]（-）、[尿潜血]（2+）",
    "家族史：否认[遗传病|n]。\r个人史：[吸烟]30年。",
    "否认\n[肝炎|n]、[结核|n]病史",
    "无论是否[发热|u]，均应查[血常规]。",
    "未行[化疗|n]，[肿瘤]进展。",
    "除[高血压]外无其他[慢性病|n]。",
    "[胸痛]不伴[放射痛|n]及[大汗|n]持续约十分钟后出现[晕厥]。",
]
HEADING_CASES = [
    ("# 高血压\n## 继发性高血压\n### 肾动脉狭窄\n※", "肾动脉狭窄", None),
    ("第一节 消化性溃疡\n【病因和发病机制】\n（一）药物\n※", "消化性溃疡", "病因"),
    ("第一节 肺炎\n【治疗】\n甲。\n第二节 肺脓肿\n※", "肺脓肿", None),
    ("# 糖尿病\n## 治疗\n### 二甲双胍\n#### 不良反应\n※", None, "不良反应"),
    ("# 糖尿病\n## 治疗\n### 二甲双胍\n#### 不良反应\n甲。\n### 胰岛素\n※", "糖尿病", "治疗"),
    ("# 先天性心脏病\n## 法洛四联症\n甲。\n## 大动脉转位\n※", "大动脉转位", None),
    ("# 哮喘\n## 儿童\n※", "哮喘", None),
    ("# 痛风\n## 哪些人容易得\n※", "痛风", None),
    ("# 痛风\n## 什么情况需要看医生？\n※", "痛风", None),
    ("一、肺炎\n1.病因：甲。\n2.治疗：※", "肺炎", "治疗"),
    ("主  诉：咳嗽\n现 病 史：※", None, "现病史"),
    ("出院诊断：\n1.肺炎\n出院情况：※", None, "出院情况"),
    ("## **既往史**\n※", None, "既往史"),
    ("肺炎\n====\n※", "肺炎", None),
]


@pytest.mark.parametrize("case", ASSERTION_CASES)
def test_entities_get_the_expected_assertions(case):
    nlp = build_pipeline("cmrel_sections", "cmrel_assertion")
    doc, expected = build_doc(nlp, case)
    assert [(entity.text, entity.assertion) for entity in nlp(doc)._.entities] == expected


@pytest.mark.parametrize(("text", "topic", "section"), HEADING_CASES)
def test_headings_give_the_expected_topic_and_section(text, topic, section):
    assert (get_topic_name(text), get_section_name(text)) == (topic, section)
