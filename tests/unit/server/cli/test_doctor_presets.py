import pytest

from moorline_server.cli.doctor_llama import preset_advice


@pytest.mark.parametrize(
    ("speed", "gigabytes", "named"),
    [
        (60, 8, "Even the smallest, smollm2-135m,"),
        (200, 8, "is smollm2-135m,"),
        (550, 8, "is qwen2.5-coder-0.5b, at about 150 "),
        (2_000, 8, "is qwen2.5-coder-1.5b,"),
        (9_000, 16, "is qwen2.5-coder-1.5b,"),
        (9_000, 32, "is qwen2.5-coder-7b,"),
    ],
)
def test_the_largest_preset_goes_by_speed_and_memory(speed, gigabytes, named):
    assert named in preset_advice(speed, 145 * 10**6, gigabytes * 10**9)
