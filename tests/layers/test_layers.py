"""Each layer against a naive loop."""

import cmath
import math
from dataclasses import replace
from functools import partial
from itertools import combinations_with_replacement, product

import pytest
import torch
from torch.nn import functional as F
from torch.testing import assert_close

from spacy_cmrel.layers import cascade, heads, tplinker
from spacy_cmrel.layers.adversarial import run_fgm_step
from spacy_cmrel.layers.attention import MultiHeadAttention, TalkingHeadsAttention
from spacy_cmrel.layers.conditioning import (
    DISTANCES,
    AddDistances,
    ResidualAttentionLayer,
    SubjectFeatures,
)
from spacy_cmrel.layers.decoder import Decoder
from spacy_cmrel.layers.kernels import FastKernels
from spacy_cmrel.layers.masking import mask_tokens
from spacy_cmrel.layers.norm import ConditionalLayerNorm
from spacy_cmrel.layers.pointers import PointerTagger
from spacy_cmrel.layers.spans import MIN_LOGIT, SpanTagger
from spacy_cmrel.layers.types import (
    EncoderOutput,
    LabeledSpans,
    LabelProjection,
    WindowTargets,
    WindowTriplet,
)

HIDDEN_SIZE = 8
TEXTS = ["abcabd", "efgh"]
CONFIG = heads.DecoderConfig(hidden_size=HIDDEN_SIZE, predicate_count=2, label_count=2, max_width=3)
TARGETS = [
    WindowTargets(
        6,
        [LabeledSpans(1, ((2, 3),))],
        [WindowTriplet(((0, 2), (3, 5)), 1, ((5, 6),)), WindowTriplet(((5, 6),), 0, ((2, 3),))],
    ),
    WindowTargets(4, [], []),
]
HEADS = {
    "default": lambda: heads.build_span_cascade(
        CONFIG, cln=True, attention="talking_heads", head_count=2
    ),
    "paper": lambda: heads.build_paper_cascade(
        CONFIG, cln=True, attention="talking_heads", head_count=2
    ),
    "casrel": lambda: heads.build_casrel(CONFIG),
    "tplinker": lambda: heads.build_tplinker(CONFIG),
}


@pytest.fixture
def batch():
    torch.manual_seed(0)
    mask = torch.arange(6) < torch.tensor([6, 4])[:, None]
    hidden_states = torch.randn(2, 6, HIDDEN_SIZE, requires_grad=True)
    return EncoderOutput(TEXTS, hidden_states, mask, mask, torch.randn(6, HIDDEN_SIZE))


def randomize_parameters(module):
    for parameter in module.parameters():
        torch.nn.init.normal_(parameter, std=0.4)
    return module


def test_conditional_layer_norm_equals_its_formula(batch):
    norm, condition = (
        ConditionalLayerNorm(hidden_size=HIDDEN_SIZE, scale=0.1),
        torch.randn(2, HIDDEN_SIZE),
    )
    assert_close(
        norm(batch.hidden_states, condition),
        torch.nn.functional.layer_norm(batch.hidden_states, [HIDDEN_SIZE]),
    )
    result = randomize_parameters(norm)(batch.hidden_states, condition)
    for n, i in product(range(2), range(6)):
        h, (gain, shift) = batch.hidden_states[n, i], norm.project(condition[n]).chunk(2)
        normal = (h - h.mean()) / (h.var(unbiased=False) + 1e-5).sqrt()
        assert_close(result[n, i], normal * (1 + 0.1 * gain) + 0.1 * shift)


@pytest.mark.parametrize("kind", [MultiHeadAttention, TalkingHeadsAttention])
def test_attention_equals_a_naive_loop(batch, kind):
    layer = randomize_parameters(kind(hidden_size=HIDDEN_SIZE, head_count=2))
    logit_mix, weight_mix = (
        getattr(layer, name, torch.eye(2)) for name in ("mix_logits", "mix_weights")
    )
    result = layer(batch.hidden_states, batch.mask)
    for n, text in enumerate(TEXTS):
        positions = range(len(text))
        q, k, v = layer.project(batch.hidden_states[n]).view(6, 3, 2, 4).unbind(1)
        for i in positions:
            logits = [torch.stack([q[i, h] @ k[j, h] / 2 for j in positions]) for h in range(2)]
            weights = [
                sum(logit_mix[h, g] * logits[g] for g in range(2)).softmax(0) for h in range(2)
            ]
            mixed = [sum(weight_mix[h, g] * weights[g] for g in range(2)) for h in range(2)]
            outputs = [sum(mixed[h][j] * v[j, h] for j in positions) for h in range(2)]
            assert_close(result[n, i], torch.cat(outputs))


def test_subject_vector_and_distances():
    hidden_states, mentions = torch.randn(1, 200, HIDDEN_SIZE), ((3, 5), (12, 13))
    mask = torch.ones(1, 200, dtype=torch.bool)
    subjects = SubjectFeatures.build(hidden_states, [mentions], mask, hidden_states[0])
    assert_close(subjects.vector[0], hidden_states[0, [3, 4, 12]].mean(0))
    layer = randomize_parameters(AddDistances(hidden_size=HIDDEN_SIZE))
    result = layer(hidden_states, subjects)
    for i in range(200):
        distance = min((i - item for item in (3, 4, 12)), key=abs)
        bucket = 16 + int(
            math.copysign(sum(abs(distance) >= bound for bound in DISTANCES), distance)
        )
        assert_close(result[0, i], hidden_states[0, i] + 5 * layer.table[bucket])
    assert len(layer.table) == 33
    block = ResidualAttentionLayer(
        TalkingHeadsAttention(hidden_size=HIDDEN_SIZE, head_count=2), hidden_size=HIDDEN_SIZE
    )
    assert_close(block(hidden_states, subjects), hidden_states)


def compute_naive_span_logits(tagger, hidden_states, text):
    q, k, start, end = (tagger.project(hidden_states) + tagger.bias).split([4, 4, 2, 2], -1)

    def compute_pair_logit(i, j):
        total = 0
        for d in range(2):
            rotation = cmath.exp(1j * (i - j) * 10000 ** (-d / 2))
            total += (
                torch.complex(q[i, d], q[i, d + 2])
                * rotation
                * torch.complex(k[j, d], -k[j, d + 2])
            ).real
        return total / 2

    return {
        (label, (i, j + 1)): compute_pair_logit(i, j) + start[i, label] + end[j, label]
        for label in range(2)
        for i in range(len(text))
        for j in range(i, min(i + 3, len(text)))
    }


@pytest.mark.parametrize(
    "first",
    [
        [],
        [LabeledSpans(0, ((0, 2), (3, 5))), LabeledSpans(1, ((0, 2),)), LabeledSpans(1, ((1, 4),))],
        [
            LabeledSpans(0, ((0, 2), (3, 5)), 0.3),
            LabeledSpans(1, ((0, 2),), 0.9),
            LabeledSpans(1, ((1, 4),)),
        ],
    ],
)
def test_span_loss_and_its_gradient(batch, first):
    tagger, targets = (
        randomize_parameters(
            SpanTagger(hidden_size=HIDDEN_SIZE, label_count=2, max_width=3, head_size=4)
        ),
        [first, []],
    )
    expected = 0
    for n, text in enumerate(TEXTS):
        logits = compute_naive_span_logits(tagger, batch.hidden_states[n], text)
        gold = {(t.label, span): t.score for t in targets[n] for span in t.mentions}
        negatives = sum((1 - gold.get(key, 0)) ** 2 * x.exp() for key, x in logits.items())
        positives = sum(
            t.score**2 / sum(logits[t.label, s].exp() for s in t.mentions) for t in targets[n]
        )
        expected += (1 + negatives).log() + (torch.ones(()) + positives).log()
    loss = tagger.compute_loss(batch.hidden_states, batch.boundary_mask, targets)
    assert_close(loss, expected)
    assert_close(*(torch.autograd.grad(x, batch.hidden_states) for x in (loss, expected)))


@torch.no_grad()
def test_span_decoding_sums_the_odds_of_a_string(batch):
    tagger = randomize_parameters(
        SpanTagger(hidden_size=HIDDEN_SIZE, label_count=2, max_width=3, head_size=4)
    )
    for n, item in enumerate(tagger.decode(batch.hidden_states, batch.boundary_mask, TEXTS)):
        logits, odds = compute_naive_span_logits(tagger, batch.hidden_states[n], TEXTS[n]), {}
        for (label, span), logit in sorted(logits.items(), key=lambda item: -item[1]):
            if logit > MIN_LOGIT:
                odds.setdefault((label, TEXTS[n][slice(*span)]), {})[span] = math.exp(logit)
        expected = {
            (label, tuple(spans)): 1 - 1 / (1 + sum(spans.values()))
            for (label, _), spans in odds.items()
        }
        assert {(t.label, t.mentions): t.score for t in item} == pytest.approx(expected, abs=1e-5)


def compute_cross_entropy(logit, is_set):
    return -(logit.sigmoid() if is_set else 1 - logit.sigmoid()).log()


def test_pointer_loss_equals_a_naive_sum(batch):
    tagger = randomize_parameters(
        PointerTagger(hidden_size=HIDDEN_SIZE, label_count=2, max_width=3)
    )
    logits, tags = (
        tagger(batch.hidden_states),
        {(0, 0, 0, 1), (0, 1, 1, 1), (0, 3, 0, 1), (0, 4, 1, 1)},
    )
    cells = [c for c in product(range(2), range(6), range(2), range(2)) if c[1] < len(TEXTS[c[0]])]
    loss = tagger.compute_loss(
        batch.hidden_states, batch.boundary_mask, [[LabeledSpans(1, ((0, 2), (3, 5)))], []]
    )
    assert_close(loss, sum(compute_cross_entropy(logits[cell], cell in tags) for cell in cells))


@torch.no_grad()
def test_a_start_takes_the_nearest_end():
    tagger = PointerTagger(hidden_size=2, label_count=1, max_width=5)
    tagger.project.weight.copy_(torch.eye(2))
    starts, ends = [0, 1, 0, 0, 1, 0, 1], [1, 0, 1, 1, 1, 0, 0]
    hidden_states = torch.tensor([starts, ends]).T[None] * 20.0 - 10
    (decoded,) = tagger.decode(hidden_states, torch.ones(1, 7, dtype=torch.bool), ["abcdefg"])
    assert [spans.mentions for spans in decoded] == [((1, 3),), ((4, 5),)]


def test_biases_start_at_the_label_prior():
    casrel, tplinker_head = HEADS["casrel"](), HEADS["tplinker"]()
    for head in (casrel, tplinker_head):
        head.set_priors(TARGETS * 1000)
    assert_close(casrel.subjects.bias.sigmoid(), torch.full((2, 1), 3 / 10), atol=1e-3, rtol=0)
    assert_close(casrel.objects.bias.sigmoid(), torch.full((2, 2), 1 / 12), atol=1e-3, rtol=0)
    assert tplinker_head.bias[0].sigmoid().item() == pytest.approx(4 / (21 + 10), abs=1e-3)


def test_tplinker_loss_equals_a_naive_sum(batch, monkeypatch):
    monkeypatch.setattr(tplinker, "BLOCK_SIZE", 4)
    head = randomize_parameters(HEADS["tplinker"]())
    entities = {(0, 1, 0), (3, 4, 0), (5, 5, 0), (2, 2, 0)}
    links = {(0, 5, 5), (3, 5, 5), (1, 5, 7), (4, 5, 7), (2, 5, 2), (2, 5, 4)}
    weight, bias = torch.cat(head.halves.weight.chunk(2), 1), sum(head.halves.bias.chunk(2))
    expected = 0
    for n, text in enumerate(TEXTS):
        for i, j in combinations_with_replacement(range(len(text)), 2):
            pair = (
                weight @ torch.cat([batch.hidden_states[n, i], batch.hidden_states[n, j]]) + bias
            ).tanh()
            for tag, logit in enumerate(head.project(pair) + head.bias):
                expected += compute_cross_entropy(logit, n == 0 and (i, j, tag) in entities | links)
    assert_close(head.compute_loss(batch, TARGETS), expected, rtol=1e-4, atol=0)


@pytest.mark.parametrize("name", HEADS)
def test_gradient_checkpointing_changes_no_gradient(batch, name, monkeypatch):
    head = randomize_parameters(HEADS[name]())

    def compute_gradient():
        torch.manual_seed(1)
        return torch.autograd.grad(head.compute_loss(batch, TARGETS), batch.hidden_states)

    expected = compute_gradient()
    monkeypatch.setattr(cascade, "MAX_CHUNK_ELEMENTS", 1)
    monkeypatch.setattr(cascade, "CHECKPOINT_MIN_ELEMENTS", 1)
    monkeypatch.setattr(tplinker, "CHECKPOINT_MIN_PAIRS", 1)
    assert_close(compute_gradient(), expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("joint", [True, False])
def test_the_entity_loss_reaches_the_encoder_only_when_joint(batch, joint):
    decoder = Decoder(HEADS["tplinker"](), CONFIG, joint_entities=joint)
    total_loss, head = (
        decoder.compute_loss(batch, TARGETS),
        decoder.head.compute_loss(batch, TARGETS) / 2,
    )
    (a,), (b,) = (torch.autograd.grad(loss, batch.hidden_states) for loss in (total_loss, head))
    assert torch.equal(a, b) != joint


@pytest.mark.parametrize("name", HEADS)
def test_soft_label_is_learned_as_the_score(batch, name):
    head, triplet = HEADS[name](), WindowTriplet(((0, 3),), 1, ((5, 6),), 0.6)
    batch = replace(batch, hidden_states=batch.hidden_states.detach().clone().requires_grad_())
    gold = [WindowTargets(6, [], [triplet]), WindowTargets(4, [], [])]
    head.set_priors(gold)
    optimizer = torch.optim.Adam([*head.parameters(), batch.hidden_states], 0.03)
    for _ in range(250):
        optimizer.zero_grad()
        head.compute_loss(batch, gold).backward()
        optimizer.step()
    with torch.no_grad():
        scores = {candidate[:3]: candidate.score for candidate in head.decode(batch)[0]}
    assert scores[triplet[:3]] == pytest.approx(0.6, abs=0.05)


@pytest.mark.parametrize("frozen", [True, False])
def test_fgm_adds_the_gradient_at_the_perturbed_input(frozen):
    torch.manual_seed(0)
    embedding, ids = (
        torch.nn.Embedding(5, HIDDEN_SIZE).requires_grad_(not frozen),
        torch.randint(5, (2, 3)),
    )
    weights = torch.randn(HIDDEN_SIZE, requires_grad=True)

    def compute_loss(vectors):
        return (vectors @ weights).square().sum()

    def forward_backward():
        (value := compute_loss(embedding(ids))).backward()
        return value.item()

    clean = embedding(ids).detach()
    gradients = ((clean @ weights)[..., None] * weights).detach()
    perturbed = clean + 0.5 * torch.stack([gradient / gradient.norm() for gradient in gradients])
    assert run_fgm_step(forward_backward, embedding, 0.5) == pytest.approx(
        compute_loss(clean).item()
    )
    assert_close(
        weights.grad, *torch.autograd.grad(compute_loss(clean) + compute_loss(perturbed), weights)
    )
    assert torch.equal(embedding(ids), clean)


def test_masking_skips_special_ids_and_repeats_its_mask():
    torch.manual_seed(0)
    embedding, ids = torch.nn.Identity(), torch.randint(5, (100, 200))
    with mask_tokens(embedding, 0.15, 9, special_ids=[0, 1]):
        masked_ids, repeated_ids = embedding(ids), embedding(ids)
    assert torch.equal(masked_ids, repeated_ids)
    assert torch.equal(masked_ids != ids, (masked_ids == 9) & (ids > 1))
    assert (masked_ids[ids > 1] == 9).float().mean().item() == pytest.approx(0.15, abs=0.01)
    assert torch.equal(embedding(ids), ids)


@pytest.mark.parametrize("p", [0.1, 0.3])
def test_fast_dropout_rounds_its_probability_and_keeps_the_mean(p):
    torch.manual_seed(0)
    ones = torch.ones(333, 301)
    with FastKernels():
        first, second, inference = (
            F.dropout(ones, p, training) for training in (True, True, False)
        )
    assert first.max().item() == pytest.approx(256 / (256 - round(256 * p)))
    assert (first == 0).float().mean().item() == pytest.approx(p, abs=0.006)
    assert first.mean().item() == pytest.approx(1, abs=0.01)
    assert ((first == 0) & (second == 0)).float().mean().item() == pytest.approx(p * p, abs=0.006)
    assert torch.equal(inference, ones)


@torch.no_grad()
def test_fast_attention_and_linear_equal_torchs_through_other_operators():
    torch.manual_seed(0)
    (q, k, v), mask = torch.randn(3, 2, 4, 6, 8), torch.randn(2, 1, 1, 6)
    hidden_states, layer = torch.randn(2, 150, 256), torch.nn.Linear(256, 300)

    def compute_outputs():
        attend = partial(F.scaled_dot_product_attention, q, k, v, mask, dropout_p=1e-9)
        return attend(), attend(scale=0.7), layer(hidden_states)

    with torch.profiler.profile() as profile, FastKernels():
        outputs = compute_outputs()
    assert_close(outputs, compute_outputs())
    operators = {event.name for event in profile.events()}
    assert "aten::scaled_dot_product_attention" not in operators
    assert ("aten::to_mkldnn" in operators) == torch.backends.mkldnn.is_available()


@pytest.mark.parametrize("name", HEADS)
@torch.no_grad()
def test_no_confident_subject_of_a_window_is_dropped(name):
    """Every character is a subject of every other, so a cap on either would lose triplets."""
    torch.manual_seed(0)
    head, text = HEADS[name](), "".join(map(chr, range(0x4E00, 0x4E00 + 70)))
    for module in head.modules():
        if isinstance(module, LabelProjection):
            module.max_width = 1
            module.project.weight.zero_()
            module.bias.fill_(1 if isinstance(module, SpanTagger) else 3)
    mask, hidden_states = torch.ones(1, 70, dtype=torch.bool), torch.randn(1, 70, HIDDEN_SIZE)
    (triplets,) = head.decode(EncoderOutput([text], hidden_states, mask, mask, hidden_states[0]))
    assert len({triplet.subject for triplet in triplets}) == 70
