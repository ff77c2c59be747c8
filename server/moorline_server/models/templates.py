"""How each model family wants its prompt, built from token ids so that no text can pose as a marker."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

# A prompt is text and marker tokens, in order.
Part = str | int


@dataclass(frozen=True)
class Excerpt:
    path: str
    text: str


@dataclass(frozen=True)
class Material:
    """What a prompt is made of. `before` ends where typing began; what was typed since follows the prompt."""

    repository: str
    excerpts: Sequence[Excerpt]
    path: str
    before: str
    after: str
    comment: str


@dataclass(frozen=True)
class Markers:
    prefix: int
    suffix: int
    middle: int
    repository: int | None = None
    file: int | None = None


@dataclass(frozen=True)
class PromptTemplate:
    name: str = "left to right"
    markers: Markers | None = None
    start: tuple[int, ...] = ()  # the model's own beginning-of-text token, if it wants one

    @property
    def fills_in_the_middle(self) -> bool:
        return self.markers is not None

    @property
    def title_tokens(self) -> int:
        """About what it costs to set one excerpt off from the next."""
        return 7 if self.markers and self.markers.file is not None else 1

    def parts(self, material: Material) -> list[Part]:
        markers, before, after = self.markers, material.before, material.after
        if markers is None:
            return [*self.start, _commented(material) + before]
        middle: list[Part] = [markers.prefix, before, markers.suffix, after, markers.middle]
        if markers.file is None:
            return [*self.start, markers.prefix, _commented(material) + before, *middle[2:]]
        parts: list[Part] = [*self.start]
        if markers.repository is not None:
            parts += [markers.repository, material.repository + ("" if self.name == "starcoder2" else "\n")]
        for excerpt in material.excerpts:
            parts += [markers.file, f"{excerpt.path}\n{excerpt.text}"]
        if self.name == "starcoder2":
            return [*parts, markers.file, markers.prefix, f"{material.path}\n{before}", *middle[2:]]
        if self.name == "mellum":
            middle = [markers.suffix, after, markers.prefix, before, markers.middle]
        return [*parts, markers.file, f"{material.path}\n", *middle]


def detect_template(
    model_name: str, special: Mapping[str, int], declared: Markers | None, start: tuple[int, ...]
) -> PromptTemplate:
    """`special` maps control tokens' spellings to their ids; `declared` is what the file's metadata names."""

    def markers(spelling: Callable[[str], str], repository: str, file: str) -> Markers | None:
        ids = [special.get(spelling(f"fim_{role}")) for role in ("prefix", "suffix", "middle")]
        found = [token for token in ids if token is not None]
        return (
            Markers(found[0], found[1], found[2], special.get(repository), special.get(file)) if found == ids else None
        )

    if qwen := markers("<|{}|>".format, "<|repo_name|>", "<|file_sep|>"):
        return PromptTemplate("qwen2.5-coder", qwen, start)
    if "mellum" in model_name.lower() and (mellum := markers("<{}>".format, "", "<filename>")):
        return PromptTemplate("mellum", mellum, start)
    if starcoder := markers("<{}>".format, "<repo_name>", "<file_sep>"):
        return PromptTemplate("starcoder2", starcoder, start)
    return PromptTemplate("fill in the middle", declared, start) if declared else PromptTemplate(start=start)


def _commented(material: Material) -> str:
    """With no file markers, only the open file is named. The tokens of the others' names are better spent on code."""
    title = f"{material.comment} {material.path.rpartition('/')[2]}\n"
    return "".join(f"{excerpt.text}\n" for excerpt in material.excerpts) + title
