"""How each model family wants its prompt, built from token ids so that no text can pose as a marker."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

# A prompt is text and marker tokens, in order.
Part = str | int


@dataclass(frozen=True)
class PromptContent:
    """What a template arranges. `prefix` ends where typing began; what was typed since follows the whole prompt."""

    repository: str
    files: Sequence[tuple[str, str]]  # the title and the text of each piece of retrieved code
    title: str  # of the open file
    prefix: str
    suffix: str
    comment: str  # the sign with which a title can be written into the text


@dataclass(frozen=True)
class Markers:
    """The control tokens of a model that fills in the middle."""

    prefix: int
    suffix: int
    middle: int
    repository: int | None = None
    file: int | None = None


@dataclass(frozen=True)
class PromptTemplate:
    """One family's order of texts and markers."""

    name: str = "left to right"
    markers: Markers | None = None
    start: tuple[int, ...] = ()  # the model's own beginning-of-text token, if it wants one

    @property
    def fills_in_the_middle(self) -> bool:
        return self.markers is not None

    @property
    def titles_files(self) -> bool:
        return self.markers is not None and self.markers.file is not None

    def parts(self, content: PromptContent) -> list[Part]:
        markers = self.markers
        prefix = content.prefix
        suffix = content.suffix
        if markers is None:
            return [*self.start, _commented(content) + prefix]
        middle: list[Part] = [markers.prefix, prefix, markers.suffix, suffix, markers.middle]
        if markers.file is None:
            return [*self.start, markers.prefix, _commented(content) + prefix, *middle[2:]]
        parts: list[Part] = [*self.start]
        if markers.repository is not None:
            parts += [markers.repository, content.repository + ("" if self.name == "starcoder2" else "\n")]
        for title, text in content.files:
            parts += [markers.file, f"{title}\n{text}"]
        if self.name == "starcoder2":
            return [*parts, markers.file, markers.prefix, f"{content.title}\n{prefix}", *middle[2:]]
        if self.name == "mellum":
            middle = [markers.suffix, suffix, markers.prefix, prefix, markers.middle]
        return [*parts, markers.file, f"{content.title}\n", *middle]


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


def _commented(content: PromptContent) -> str:
    """With no file markers, only the open file is named. The tokens of the others' names are better spent on code."""
    title = f"{content.comment} {content.title.rpartition('/')[2]}\n"
    return "".join(f"{text}\n" for _, text in content.files) + title
