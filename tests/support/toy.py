"""Tiny random encoders, and toy notes that they can learn in a second."""

import json
import random
import re
from pathlib import Path

# Each disease of the nomenclature, its code, and the words that give it away.
DISEASES = {
    "psoriasis": ("L40", "placas escamas codos"),
    "acné": ("L70", "comedones pústulas espalda"),
    "melanoma": ("C43", "asimétrica pigmentada irregular"),
    "eccema": ("L30", "fisuras vesículas palmas"),
    "carcinoma de células basales": ("C44", "perlada telangiectasias nariz"),
    "carcinoma de células escamosas": ("C44", "ulcerada costra labio"),
}
FILLER = re.findall(
    r"\w+", "lesión desde hace meses con tras picor leve control revisión piel zona"
)
RELATION_WORDS = re.findall(
    r"\S+",
    "proceso autoinmune neoplasico enfermedad extremidades todo mano inofensivo importante extrema "
    "diagnóstico a , < > / s",
)
# Settings with which a tiny encoder converges on the toy notes.
QUICK = {"epochs": 8, "learning_rate": 1e-2, "head_learning_rate": 3e-2, "precision": "fp32"}
# Each of these would take longer than all the rest of a toy training.
QUICK |= {"catalogue": "none", "titles": False, "baselines": False}


def toy_notes(per_class=20, seed=0):
    """Rows with id, patient, text, label and code. No two texts are the same."""
    draw = random.Random(seed)
    rows = {}
    for label, (code, words) in DISEASES.items():
        wanted = len(rows) + per_class
        while len(rows) < wanted:
            chosen = draw.sample(words.split(), 2) + draw.sample(FILLER, draw.randint(2, 6))
            draw.shuffle(chosen)
            text, name = " ".join(chosen), f"{seed}-{len(rows)}"
            row = {"id": f"n{name}", "patient": f"p{name}", "text": text}
            rows.setdefault(text, {**row, "label": label, "code": code})
    return draw.sample(list(rows.values()), len(rows))


def long_notes(per_class, seed=0):
    """Rows of 900 filler words, with one phrase somewhere that gives the label away."""
    draw = random.Random(seed)
    rows = []
    for label, word in [("psoriasis", "placas"), ("acné", "comedones")] * per_class:
        words = draw.choices(FILLER, k=900)
        words.insert(draw.randrange(len(words)), " ".join([word] * 12))
        rows.append({"text": " ".join(words), "label": label})
    return rows


def write_jsonl(path, rows):
    lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    Path(path).write_text("".join(lines), encoding="utf-8")
    return Path(path)


def tiny_encoder(folder, family="roberta", dtype=None, hidden=32, dropout=0.1):
    """Save a random one-layer encoder of 512 tokens, whose tokenizer sets no maximum length."""
    import torch
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
    from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast

    special = ["<s>", "<pad>", "</s>", "<unk>"]
    clues = [word for _, words in DISEASES.values() for word in words.split()]
    words = list(dict.fromkeys(special + clues + FILLER + RELATION_WORDS))
    backend = Tokenizer(models.WordLevel({w: i for i, w in enumerate(words)}, unk_token="<unk>"))
    backend.normalizer = normalizers.Lowercase()
    backend.pre_tokenizer = pre_tokenizers.Whitespace()
    pair = "<s> $A </s> $B:1 </s>:1" if family == "bert" else "<s> $A </s> </s> $B </s>"
    backend.post_processor = processors.TemplateProcessing(
        single="<s> $A </s>", pair=pair, special_tokens=[("<s>", 0), ("</s>", 2)]
    )
    roles = dict(zip(("cls_token", "pad_token", "sep_token", "unk_token"), special, strict=True))
    PreTrainedTokenizerFast(tokenizer_object=backend, **roles).save_pretrained(folder)

    config = AutoConfig.for_model(
        family,
        vocab_size=len(words),
        hidden_size=hidden,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=2 * hidden,
        max_position_embeddings=512 if family == "bert" else 514,
        type_vocab_size=2 if family == "bert" else 1,
        pad_token_id=1,
        hidden_dropout_prob=dropout,
    )
    torch.manual_seed(0)
    model = AutoModel.from_config(config)
    # As in a pretrained encoder, a word says more than its position.
    model.get_input_embeddings().weight.data *= 20
    model.to(dtype or torch.float32).save_pretrained(folder)
    return Path(folder)


# Codes for notes with several diagnoses: each one's title, and the words that give it away.
CODED = {
    "L40": ("Psoriasis", "placas escamas codos"),
    "L70": ("Acné", "comedones pústulas espalda"),
    "C43": ("Melanoma maligno de la piel", "asimétrica pigmentada irregular"),
    "L30": ("Otras dermatitis", "fisuras vesículas palmas"),
    "C44": ("Otros tumores malignos de la piel", "perlada telangiectasias nariz"),
}
_UNSEEN_TITLES = [
    ("K80", "Colelitiasis"),
    ("K80", "Piedras en la vesícula"),
    ("K02", "Caries dental"),
    ("H52", "Trastornos de la refracción"),
    ("H521", "Miopía"),
    ("M10", "Gota"),
]


def coded_notes(count=120, seed=0, most=3):
    """Rows with id, text and a list of codes, with a sentence for each code."""
    draw = random.Random(seed)
    rows = []
    for number in range(count):
        codes = draw.sample(list(CODED), draw.randint(1, most))
        said = [draw.sample(CODED[code][1].split(), 2) + draw.sample(FILLER, 3) for code in codes]
        text = ". ".join(" ".join(words) for words in said)
        rows.append({"id": f"c{seed}-{number}", "text": text, "codes": codes})
    return rows


def write_catalogue(folder):
    """The titles of CODED, and of a few codes that no toy note has."""
    rows = [(code, title) for code, (title, _) in CODED.items()] + _UNSEEN_TITLES
    path = Path(folder, "catalogue.csv")
    path.write_text("code,title\n" + "".join(f"{c},{t}\n" for c, t in rows), encoding="utf-8")
    return path
