"""A small corpus, and helpers that read results as plain values."""

import json
from pathlib import Path

ROOT = Path(__file__).parent.parent
TYPES = {
    "临床表现": "症状",
    "药物治疗": "药物",
    "影像学检查": "检查",
    "筛查": "检查",
    "发病部位": "部位",
}
CORPUS = {
    "肺炎可见发热和咳嗽。": [("肺炎", "临床表现", "发热"), ("肺炎", "临床表现", "咳嗽")],
    "肺炎 患者 应查 胸部 CT": [("肺炎", "影像学检查", "胸部 CT")],
    "肺癌好发于左肺上叶。": [("肺癌", "发病部位", "左肺"), ("肺癌", "发病部位", "左肺上叶")],
    "乳腺癌用钼靶来查。": [("乳腺癌", "影像学检查", "钼靶"), ("乳腺癌", "筛查", "钼靶")],
    "流感与麻疹都有头痛。": [("流感", "临床表现", "头痛"), ("麻疹", "临床表现", "头痛")],
    "贫血宜服维生素B12片。": [("贫血", "药物治疗", "维生素B12")],
    "脑瘤须做MRI": [("脑瘤", "影像学检查", "MRI")],
    "哮喘常喘息，喘息时重，喘息不止。": [("哮喘", "临床表现", "喘息")],
    "痛风很常见。宜用别嘌醇。": [("痛风", "药物治疗", "别嘌醇")],
    "患者今日办理出院手续。": [],
}


def build_cmeie_rows(corpus=CORPUS):
    return [
        {
            "text": text,
            "spo_list": [
                {
                    "predicate": p,
                    "subject": s,
                    "subject_type": "疾病",
                    "object": {"@value": o},
                    "object_type": {"@value": TYPES.get(p, "其他")},
                }
                for s, p, o in triplets
            ],
        }
        for text, triplets in corpus.items()
    ]


def format_jsonl(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def write_jsonl(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(format_jsonl(rows), encoding="utf-8")
    return path


def parse_jsonl(text):
    return [json.loads(line) for line in text.splitlines()]


def get_text_keys(doc):
    return sorted((t.subject.text, t.predicate, t.object.text) for t in doc._.triplets)


def get_mentions(doc):
    """The triplets without their scores, which may differ in the last digit."""
    return [(t.subject, t.predicate, t.object) for t in doc._.triplets]


def build_tiny_overrides(encoder, epochs=150):
    """Overrides with which a random encoder of one layer overfits CORPUS."""
    return [
        *("--vars.encoder", encoder, "--vars.layers", 1, "--vars.epochs", epochs),
        *("--vars.learn_rate", 3e-3, "--training.optimizer.head_rate", 1e-2),
        *("--training.dropout", 0.0, "--training.batcher.size", 10),
    ]
