"""Writes tiny models of random weights, and the vectors that sentence-transformers gets from them."""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
import transformers
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules
from tokenizers import Tokenizer, normalizers, pre_tokenizers, processors
from tokenizers.models import WordPiece

HERE = Path(__file__).parent
LETTERS = "abcdefghijklmnopqrstuvwxyzпосылка包裹?"
TEXTS = ["", "Where is my parcel?", "Façade ПОСЫЛКА 包裹 😀", "a <pad> b", "the quick brown fox " * 20]
SIZES = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 12}


def tokenizer():
    letters = list(dict.fromkeys(LETTERS))
    tokens = ["<s>", "<pad>", "</s>", "<unk>", "parcel", *letters, *(f"##{it}" for it in letters)]
    inner = Tokenizer(WordPiece({token: at for at, token in enumerate(tokens)}, unk_token="<unk>"))
    inner.normalizer = normalizers.BertNormalizer()
    inner.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    inner.post_processor = processors.TemplateProcessing(
        "<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)]
    )
    return transformers.PreTrainedTokenizerFast(tokenizer_object=inner, pad_token="<pad>", unk_token="<unk>")


def write(name, config, pooling, after=(), dtype=torch.float32, **options):
    words = tokenizer()
    config.update({"vocab_size": len(words), "max_position_embeddings": 42, "pad_token_id": 1})
    with TemporaryDirectory() as folder:
        transformers.AutoModel.from_config(config).save_pretrained(folder)
        words.save_pretrained(folder)
        parts = [modules.Transformer(folder, max_seq_length=36), modules.Pooling(8, pooling), *after]
    model = SentenceTransformer(modules=parts, **options)
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.6)
    shutil.rmtree(HERE / name, ignore_errors=True)
    model.to(dtype).save(str(HERE / name), create_model_card=False)
    return SentenceTransformer(str(HERE / name), model_kwargs={"dtype": torch.float32}).encode(TEXTS).tolist()


torch.manual_seed(0)
distil = transformers.DistilBertConfig(dim=8, n_layers=2, n_heads=2, hidden_dim=12)
prompt = {"prompts": {"topic": "topic "}, "default_prompt_name": "topic"}
roberta = transformers.XLMRobertaConfig(hidden_act="gelu_new", **SIZES)
vectors = {
    "bert": write("bert", transformers.BertConfig(**SIZES), "mean", [modules.Normalize()]),
    "distilbert": write("distilbert", distil, "cls", [modules.Dense(8, 5)], **prompt),
    "mpnet": write("mpnet", transformers.MPNetConfig(**SIZES), "max", dtype=torch.bfloat16),
    "roberta": write("roberta", roberta, "mean_sqrt_len_tokens", dtype=torch.float16),
}
(HERE / "expected.json").write_text(json.dumps({"texts": TEXTS, "vectors": vectors}) + "\n")
