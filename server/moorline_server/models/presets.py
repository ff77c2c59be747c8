"""The models that can be asked for by a short name."""

from dataclasses import dataclass
from pathlib import Path

from moorline_indexer import hub


@dataclass(frozen=True)
class Preset:
    """A model on Hugging Face, under its short name."""

    name: str
    repository: str
    file: str  # empty for a model that is published as safetensors, and converted
    megabytes: int  # to download
    licence: str = "Apache-2.0"
    role: str = "completion"

    @property
    def path(self) -> Path:
        return hub.folder_of(self.repository) / (self.file or CONVERTED_FILE)


def _qwen(size: str, megabytes: int) -> Preset:
    name = f"qwen2.5-coder-{size.lower()}"
    return Preset(name, f"ggml-org/Qwen2.5-Coder-{size}-Q8_0-GGUF", f"{name}-q8_0.gguf", megabytes)


CONVERTED_FILE = "converted-q8_0.gguf"
PRESETS = {
    preset.name: preset
    for preset in (
        _qwen("0.5B", 531),
        _qwen("1.5B", 1_650),
        _qwen("7B", 8_100),
        Preset("smollm2-135m", "HuggingFaceTB/SmolLM2-135M", "", 271),
        Preset("smollm2-360m", "HuggingFaceTB/SmolLM2-360M", "", 726),
        Preset(
            "qwen2.5-coder-1.5b-instruct",
            "Qwen/Qwen2.5-Coder-1.5B-Instruct-GGUF",
            "qwen2.5-coder-1.5b-instruct-q4_k_m.gguf",
            1_120,
            role="ask",
        ),
        Preset("smollm2-135m-instruct", "HuggingFaceTB/SmolLM2-135M-Instruct", "", 271, role="ask"),
    )
}
# For each role: the default, and what stands in while the default cannot be had.
DEFAULTS = {
    "completion": (PRESETS["qwen2.5-coder-0.5b"], PRESETS["smollm2-135m"]),
    "ask": (PRESETS["qwen2.5-coder-1.5b-instruct"], PRESETS["smollm2-135m-instruct"]),
}
