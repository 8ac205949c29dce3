"""The baseline of service.py: a plain FastAPI route around a stock pipeline.

It has one encoder with a random head, and neither anonymizes nor batches.
"""

import argparse
from typing import Any

import uvicorn
from fastapi import FastAPI
from pydantic import BaseModel
from transformers import pipeline


class Body(BaseModel):
    notes: list[dict[str, str]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("encoder")
    parser.add_argument("--port", type=int, required=True)
    options = parser.parse_args()
    classify, app = pipeline("text-classification", options.encoder), FastAPI()
    classify("The first call sets the tokenizer up, which threads can't share.", truncation=True)

    @app.post("/v1/predict")
    def predict(body: Body) -> dict[str, Any]:
        texts = [note["text"] for note in body.notes]
        return {"predictions": classify(texts, top_k=2, truncation=True)}

    uvicorn.run(app, host="127.0.0.1", port=options.port, log_level="warning")


if __name__ == "__main__":
    main()
