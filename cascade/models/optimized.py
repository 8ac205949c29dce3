"""What the manifest of an optimized model adds, and the names of its files."""

from pydantic import BaseModel

OPTIMIZATION = "optimization.json"


class Int8(BaseModel, frozen=True, extra="forbid"):
    """The networks are ONNX graphs with 8-bit weights."""

    # The id of the model that they were made from.
    source: str
    # The weights file that each network had there, and the one that held its word embeddings.
    networks: dict[str, str]


class EarlyExit(BaseModel, frozen=True, extra="forbid"):
    """A note skips the encoder when the words are sure of it."""

    # The least lead, in log odds, of their decision over the next best one.
    lead: float
    # Multiplies their logits, so that their probabilities are those that the encoder would leave.
    scale: float = 1.0
    # In characters. A longer note costs the encoder more, so it needs less of a lead to skip it.
    usual_length: float | None = None


def graph_file(weights: str) -> str:
    return weights.replace(".safetensors", ".onnx")


def words_file(weights: str) -> str:
    return weights.replace(".safetensors", ".words.safetensors")
