"""Every number that depends on the model: how long its prompts are, what goes into them, and how far it is believed."""

import math
from dataclasses import dataclass, field, replace

from moorline_server.models.backend import DEFAULT_CONTEXT_TOKENS
from moorline_server.models.templates import PromptTemplate

# What the context must hold besides a prompt's budget: the text typed since it was laid out, and the suggestion.
_ROOM_TO_WRITE = 512
# Budgets are whole multiples of this, so that a slightly different speed gives the same prompt.
_BUDGET_STEP = 16
_SMALLEST_BUDGET = 64
# A prompt under its least size tells too little, so a slow model gets up to this many times as long to reach it.
_PATIENCE = 10


@dataclass(frozen=True)
class Budget:
    """The size of one kind of prompt: what can be prefilled in `seconds`, and at least `least` tokens."""

    seconds: float
    least: int


@dataclass(frozen=True)
class ModelProfile:
    """What Moorline assumes about one model. The defaults are those of a left-to-right model."""

    template: PromptTemplate = field(default_factory=PromptTemplate)
    tokens_per_second: float = 400.0  # of prefill, as measured
    context_size: int = DEFAULT_CONTEXT_TOKENS

    first: Budget = Budget(0.28, 128)  # for an automatic request at a new place
    explicit: Budget = Budget(0.72, 320)
    full: Budget = Budget(1.6, 640)  # prefilled during pauses
    max_prompt_tokens: int = 1_024
    suffix_share: float = 0.0  # of a budget, for the text after the cursor
    reads_whole_definitions: bool = False  # and docstrings; a small model does better on bare lines of code

    sure: float = 0.99  # a token this likely counts as certain: the rest is the floor of the model's noise
    unverified_penalty: float = 3.0  # in nats, for a name that nothing in sight confirms, unless the model is sure
    draft_tokens: int = 3  # checked with a decoded token. On a CPU, a shorter draft saves nothing even if right

    @property
    def wanted_context(self) -> int:
        """The context that the full prompt would fill at the measured speed."""
        unbounded = replace(self, context_size=self.max_prompt_tokens + _ROOM_TO_WRITE)
        return max(DEFAULT_CONTEXT_TOKENS, unbounded.tokens_for(self.full) + _ROOM_TO_WRITE)

    def tokens_for(self, budget: Budget) -> int:
        tokens = self.tokens_per_second * budget.seconds
        tokens = math.ceil(max(tokens, min(budget.least, _PATIENCE * tokens)) / _BUDGET_STEP) * _BUDGET_STEP
        room = max(self.context_size - _ROOM_TO_WRITE, self.context_size // 3)
        return min(max(_SMALLEST_BUDGET, tokens), self.max_prompt_tokens, room)


# A model that fills in the middle was trained on code. This follows what Qwen2.5-Coder's own evaluation and
# llama.vim give such models, and its effect on accuracy is unmeasured. They know libraries that a workspace has
# never spelled, so an unconfirmed name is doubted less.
_CODE_MODEL = ModelProfile(
    first=Budget(0.28, 160),
    explicit=Budget(0.72, 352),
    full=Budget(2.0, 672),
    max_prompt_tokens=8_000,
    suffix_share=0.25,
    reads_whole_definitions=True,
    unverified_penalty=0.5,
)


def profile_of(template: PromptTemplate, tokens_per_second: float) -> ModelProfile:
    family = _CODE_MODEL if template.fills_in_the_middle else ModelProfile()
    return replace(family, template=template, tokens_per_second=tokens_per_second)
