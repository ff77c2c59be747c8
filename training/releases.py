"""The releases whose changes completion's networks are fitted to. None of them is measured in docs/benchmarks.md."""

# Small enough to be embedded in a minute. The others are used without Chroma.
EMBEDDED = ("mcp==1.9.0..1.12.0", "cyclopts==3.20.0..4.0.0", "npm:@reduxjs/toolkit==2.5.0..2.9.0")
CHANGES = (
    *EMBEDDED, "fastmcp==2.10.0..2.11.0", "huggingface_hub==0.33.0..0.34.0", "textual==3.0.0..3.3.0",
    "browser-use==0.5.0..0.5.5", "dspy==2.6.20..3.0.0", "haystack-ai==2.14.0..2.16.0", "poetry==2.0.0..2.1.0",
    "langgraph==0.5.0..0.6.0", "peft==0.15.0..0.16.0", "npm:@tiptap/core==3.0.1..3.7.0", "npm:zod==4.0.0..4.1.0",
    "npm:livekit-client==2.11.0..2.15.0", "npm:@effect/platform==0.85.0..0.90.0",
)  # fmt: skip
# The gate is fitted on drafts of the finished rescorer, which would do too well on the releases that it knows.
GATE_CHANGES = (
    "pydantic-settings==2.6.0..2.10.0", "typer==0.12.5..0.16.0", "instructor==1.8.0..1.10.0", "anyio==4.6.0..4.10.0",
    "crewai==0.140.0..0.150.0", "litestar==2.14.0..2.16.0", "autogen-agentchat==0.6.1..0.7.5",
    "llama-index-core==0.12.40..0.12.50", "google-genai==1.20.0..1.25.0",
)  # fmt: skip
# A small release, and enough places in it for `--sample` to meet every step.
SAMPLE = EMBEDDED[:1]
SAMPLE_PLACES = 3
# Some people import a name before they use it, and some after.
IMPORTS_FIRST = 0.5
# At the other places no edit is known, as in an editor that has just started.
WITH_EDITS = 0.85
