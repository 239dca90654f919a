"""Write a fine-tuned model as a folder that Ollama can import."""

import shutil
from pathlib import Path

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.pretrained import pretrained, pretrained_file
from es_psych_concepts.pipes.llm.huggingface import adapter_base, load_network

MODELFILE = "Modelfile"
# Ollama reads these as models are published. transformers writes them anew in a form that it misreads without a word.
_AS_PUBLISHED = (
    *("config.json", "generation_config.json"),
    *("tokenizer.json", "tokenizer.model", "tokenizer_config.json", "special_tokens_map.json"),
)


def adapter_of(pipeline: Path) -> Path:
    for config in pipeline.rglob("adapter_config.json"):
        return config.parent
    raise UserError(f"{pipeline} has no LoRA adapter. Name the folder that `train lora` wrote.")


def export_for_ollama(adapter: Path, out: Path) -> None:
    """The adapter is merged into its model, since Ollama takes adapters for only a few kinds of model."""
    base = adapter_base(str(adapter))
    load_network(str(adapter), "auto").save_pretrained(out)
    for name in _AS_PUBLISHED:
        if path := pretrained_file(base, name):
            shutil.copyfile(path, out / name)
    # An answer copies the note's words, which a penalty on repeats would hinder.
    lines = ["FROM .", "PARAMETER repeat_penalty 1"]
    if (adapter / "tokenizer_config.json").is_file() and not pretrained("AutoTokenizer", str(adapter)).chat_template:
        lines.append('TEMPLATE "{{ .Prompt }}"')
    (out / MODELFILE).write_text("\n".join(lines) + "\n", encoding="utf-8")
