"""Which presets this machine can drive, estimated from the speed of the one model that `doctor` has run."""

from moorline_server.models.presets import PRESETS, Preset

# At this prefill speed, the shortest prompt at a new place takes about a second and a half.
_LEAST_TOKENS_PER_SECOND = 100
# The rest is for the editor, a browser and the project itself.
_SHARE_OF_MEMORY = 0.5
# A preset that is converted goes from 16 bits for each weight to Q8_0's 8.5.
_CONVERTED_SHARE = 8.5 / 16


def preset_advice(tokens_per_second: float, model_bytes: int, memory_bytes: int) -> str:
    """Prefill is taken to slow down in step with the model's size."""
    presets = sorted((it for it in PRESETS.values() if it.role == "completion"), key=_bytes_of, reverse=True)
    for preset in presets:
        speed = tokens_per_second * model_bytes / _bytes_of(preset)
        if speed >= _LEAST_TOKENS_PER_SECOND and _bytes_of(preset) <= _SHARE_OF_MEMORY * memory_bytes:
            return f"The largest that this machine can drive is {preset.name}, at about {speed:,.0f} tokens a second."
    return f"Even the smallest, {presets[-1].name}, is slow here. Close other programs, or set `model_url`."


def _bytes_of(preset: Preset) -> float:
    return preset.megabytes * 1e6 * (1 if preset.file else _CONVERTED_SHARE)
