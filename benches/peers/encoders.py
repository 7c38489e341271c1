"""Our sentence encoder beside ONNX Runtime, on all-MiniLM-L6-v2.

As a program, it fetches the tests' models into a folder, with ONNX Runtime's vectors of some texts.
"""

import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import repeat

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download, snapshot_download
from numpy.typing import NDArray
from tokenizers import Tokenizer

ENGLISH, MULTILINGUAL = "all-MiniLM-L6-v2", "paraphrase-multilingual-MiniLM-L12-v2"
MAX_TOKENS = 256
BATCH_SIZES = (1, 8, 32)
TEXTS = (
    "",
    "   ",
    "Where is my parcel?",
    "Ünïcödé façade, İstanbul and Straße",
    "Где моя посылка?",
    "我的包裹在哪里？",
    "أين الطرد الخاص بي؟",
    "พัสดุของฉันอยู่ที่ไหน",
    "내 소포는 어디에 있습니까",
    "मेरा पार्सल कहाँ है",
    "😀👍🏽 a [SEP] in the text, a\ttab, a\u00a0space and a \u200b",
    "x" * 500,
    " ".join(f"Order {number} was charged twice." for number in range(2000)),
)


def fetch(name: str, folder: Path) -> Path:
    files = ["*.json", "model.safetensors"]
    snapshot_download(f"sentence-transformers/{name}", local_dir=folder / name, allow_patterns=files)
    return folder / name


class Runtime:
    """The English model in f32, on one thread."""

    def __init__(self, folder: Path) -> None:
        self.tokenizer = Tokenizer.from_file(str(fetch(ENGLISH, folder) / "tokenizer.json"))
        self.tokenizer.enable_truncation(MAX_TOKENS)
        self.tokenizer.enable_padding()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        graph = hf_hub_download(f"Xenova/{ENGLISH}", "onnx/model.onnx", local_dir=folder / "onnx")
        self.session = onnxruntime.InferenceSession(graph, options)

    def encode(self, texts: Sequence[str]) -> NDArray[np.float64]:
        encodings = self.tokenizer.encode_batch(list(texts))
        ids, mask = np.array([it.ids for it in encodings]), np.array([it.attention_mask for it in encodings])
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        sums: NDArray[np.float64] = np.einsum("btd,bt->bd", self.session.run(None, inputs)[0], mask)
        sums /= np.linalg.norm(sums, axis=1, keepdims=True)
        return sums

    def seconds(self, texts: Sequence[str]) -> float:
        """With the texts sorted by their tokens, which spares it padding, and in its best size of batch."""
        ordered = sorted(texts, key=lambda text: len(self.tokenizer.encode(text)))

        def in_batches(size: int) -> float:
            starts = range(0, len(ordered), size)
            return min(
                repeat(lambda: [self.encode(ordered[at : at + size]) for at in starts], number=1, repeat=3)
            )

        return min(map(in_batches, BATCH_SIZES))


def seconds(texts: Sequence[str]) -> tuple[float, float]:
    """ONNX Runtime's time and ours, both from strings to vectors."""
    # The tests' environment has none of the packages that this needs.
    import ours

    folder = ours.TARGET / "encoders"
    theirs = Runtime(folder).seconds(texts)
    with TemporaryDirectory() as name:
        file = Path(name, "texts.json")
        file.write_text(json.dumps(list(texts)))
        program = ours.bench("encode", "--features", "encoder")
        return theirs, float(subprocess.check_output([program, folder / ENGLISH, file]))


def main(folder: Path) -> None:
    fetch(MULTILINGUAL, folder)
    reference = {"texts": TEXTS, "vectors": Runtime(folder).encode(TEXTS).tolist()}
    (folder / "reference.json").write_text(json.dumps(reference))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
