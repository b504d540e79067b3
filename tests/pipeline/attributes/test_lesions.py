import pytest


@pytest.mark.parametrize(
    "markup, expected",
    [
        ("右肺[结节]，大小约1.2cm×0.8cm。", "结节=1.2cm×0.8cm"),
        ("[腺癌]（中分化），溃疡型，体积4*3*1CM", "腺癌=4*3*1CM"),
        ("见一直径约5mm低回声[结节]", "结节=5mm"),
        ("多发[息肉]，0.3cm、0.5cm", "息肉=0.3cm|0.5cm"),
        ("肝[囊肿]，2cm[结石]", "结石=2cm"),
        ("肝[囊肿]（2cm），肾[结石]（5mm）", "囊肿=2cm 结石=5mm"),
        ("[息肉]，距肛门10cm", ""),
        ("距肛门约10cm[肿物]", ""),
        ("[肌瘤]，子宫增大，约9×8cm", ""),
        ("肝[囊肿]，另见结节，大小约2cm", ""),
        ("未见[肿物]，大小约9×8cm", ""),
        ("[腹痛]，直径约2cm", ""),
        ("[癌]，分期T3N1cM0", ""),
    ],
)
def test_links_size_only_to_its_own_lesion(extract_values, markup, expected):
    assert extract_values(markup, "症状") == expected
