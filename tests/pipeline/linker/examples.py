"""An invented table of operations, and mentions of them in a surgeon's wording."""

import random
from itertools import product

SITES = ["肾上腺", "输尿管", "甲状腺", "胆囊", "十二指肠", "卵巢", "腮腺", "膀胱", "食管", "乳房"]
SITES += ["前列腺", "扁桃体", "胰腺", "纵隔", "声带", "阑尾"]
WORDINGS = {
    "病损切除术": ["肿物摘除", "包块剜除"],
    "活组织检查": ["活检", "取样送检"],
    "修补术": ["破口缝合", "裂伤整复"],
    "切开引流术": ["脓肿排脓", "置管排液"],
}
ENTRIES = [
    (f"{index:02}.0100", site + procedure)
    for index, (site, procedure) in enumerate(product(SITES, WORDINGS))
]


def build_synonyms():
    """Return coded mentions, none of which starts with 双侧."""
    rng = random.Random(0)
    return [
        (rng.choice(["", "左", "右侧", "急诊"]) + site + wording + ending, [site + procedure])
        for site, (procedure, wordings) in product(SITES, WORDINGS.items())
        for wording, ending in product(wordings, ["", "术"])
    ]
