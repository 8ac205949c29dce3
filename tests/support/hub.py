"""A tiny replica of the default encoder's repository, and a hub on this machine that serves it."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import torch
from tokenizers import ByteLevelBPETokenizer
from transformers import RobertaConfig, RobertaForMaskedLM

from tests.support.toy import RELATION_WORDS, toy_notes

COMMIT = "c" * 40


def default_encoder_replica(folder):
    """As a conversion from fairseq leaves a RoBERTa: pickled weights, and no tokenizer.json."""
    folder.mkdir()
    tokenizer = ByteLevelBPETokenizer(add_prefix_space=True)
    tokenizer.train_from_iterator(
        [note["text"] for note in toy_notes()] + RELATION_WORDS,
        special_tokens=["<s>", "<pad>", "</s>", "<unk>", "<mask>"],
        show_progress=False,
    )
    tokenizer.save_model(str(folder))
    (folder / "tokenizer_config.json").write_text('{"add_prefix_space": true, "max_len": 512}')
    sizes = {"hidden_size": 32, "intermediate_size": 64, "vocab_size": tokenizer.get_vocab_size()}
    sizes |= {"num_hidden_layers": 1, "num_attention_heads": 2}
    config = RobertaConfig(**sizes, max_position_embeddings=514, type_vocab_size=1)
    config.save_pretrained(folder)
    torch.manual_seed(0)
    model = RobertaForMaskedLM(config)
    # As in a pretrained encoder, a word says more than its position.
    model.get_input_embeddings().weight.data *= 20
    weights = model.state_dict()
    weights["lm_head.decoder.bias"] = torch.randn(config.vocab_size) / 10
    weights["roberta.embeddings.position_ids"] = torch.arange(514)[None]
    torch.save(weights, folder / "pytorch_model.bin")
    return folder


class _Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        path, name, files = urlsplit(self.path).path, self.server.name, self.server.files
        self.server.asked.append(path)
        if name not in path:
            self.answer(404, error="RepoNotFound")
        elif "/resolve/" in path and (content := files.get(path.split("/", 5)[5])):
            self.answer(200, content)
        elif path.endswith(("/tree/main", f"/tree/{COMMIT}")):
            rows = [{"type": "file", "path": f, "size": len(files[f]), "oid": f} for f in files]
            self.answer(200, json.dumps(rows).encode())
        elif path.endswith((name, "/revision/main", f"/revision/{COMMIT}")):
            info = {"id": name, "sha": COMMIT, "siblings": [{"rfilename": f} for f in files]}
            self.answer(200, json.dumps(info).encode())
        else:
            self.answer(404, error="EntryNotFound")

    do_HEAD = do_GET  # noqa: N815

    def answer(self, status, body=b"", error=""):
        self.send_response(status)
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("X-Error-Code", error)
        self.send_header("ETag", hashlib.sha1(body).hexdigest())
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def local_hub(name, folder):
    """Serves the folder as the one model that it has. `asked` lists the requests' paths."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Hub) as server:
        server.name, server.asked = name, []
        server.files = {path.name: path.read_bytes() for path in folder.iterdir()}
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
