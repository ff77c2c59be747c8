"""Real repositories, made and listed by git itself. The product never runs it; tests do, to have the truth."""

import os
import subprocess

_NAMES = [
    "a.py",
    "b.py",
    "keep.py",
    "B2.txt",
    "7.txt",
    "x y.txt",
    "#n.txt",
    "!n.txt",
    "é.txt",
    "[a].txt",
    "out",
    "Icon",
]
_FOLDERS = ["src", "lib", "Build", "d1", "logs.d"]
_GLOBS = [
    "*", "**", "*.py", "*.txt", "?.py", "[ab].py", "[!a].py", "[^a-b]*", "[[:digit:]]*", "*[[:upper:]]*", "[a", "b*",
    "d?", "*.d", "**.py", "\\#n.txt", "\\!n.txt", "x\\ y.txt", "\\[a\\].txt", "k**p.py", "Icon\r", "a.py\\",
]  # fmt: skip


def git(folder, *arguments):
    command = ["git", "-C", folder, "-c", "user.name=A", "-c", "user.email=a@example.org", *arguments]
    return subprocess.run(command, check=True, capture_output=True).stdout


def listed_by_git(folder):
    """Git names a nested repository and stops, so it is asked again there. A linked worktree is a second copy."""
    paths = set()
    for name in filter(None, git(folder, "ls-files", "-z", "-co", "--exclude-standard").split(b"\0")):
        path = os.fsdecode(name).rstrip("/")
        if (folder / path / ".git").is_dir():
            paths |= {f"{path}/{inner}" for inner in listed_by_git(folder / path)}
        elif (folder / path).is_file() and not (folder / path).is_symlink():
            paths.add(path)
    return paths


def generate(top, home, chance):
    """A repository of random files, ignore rules and settings. Returns the working tree to open."""
    _repository(top, home, chance, "outer")
    if chance.random() < 0.4:
        nested = top / chance.choice(["", "src"]) / "nested"
        _repository(nested, home, chance, "inner")
        if chance.random() < 0.4 and _object_format(nested) == _object_format(top):
            git(top, "add", "-f", nested)  # as a submodule
    if chance.random() < 0.35:
        linked = chance.choice([top / ".worktrees/try", top.parent / "beside"])
        git(top, "worktree", "add", linked)
        _fill(linked, chance)
        if chance.random() < 0.5:
            git(top, "config", "extensions.worktreeConfig", "true")
            git(linked, "config", "--worktree", "core.excludesFile", _ignore_file(home / "linked-ignore", chance))
        return chance.choice([top, linked])
    return top


def _repository(top, home, chance, name):
    top.mkdir(parents=True, exist_ok=True)
    git(top, "init", "-b", "main", f"--object-format={chance.choice(['sha1', 'sha1', 'sha256'])}")
    files = _fill(top, chance)
    _ignore_file(top / ".git/info/exclude", chance, most=2)
    _ignore_file(home / "config/git/ignore", chance, most=2)
    named = _ignore_file(home / f"{name}-ignore", chance)
    (home / f"{name}-config").write_text(f"[core]\nexcludesFile = {named}\n")
    settings = [
        ["core.excludesFile", chance.choice([named, f"~/{name}-ignore", "", "missing"])],
        ["--global", "core.excludesFile", named],
        ["--global", f"includeIf.gitdir:{chance.choice([top, top.name, '/elsewhere'])}/.path", f"{name}-config"],
        ["--global", f"includeIf.onbranch:{chance.choice(['main', 'm*', 'other'])}.path", f"{name}-config"],
        ["include.path", f"~/{name}-config"],
        ["core.ignoreCase", "true"],
        ["core.ignoreCase", "yes"],
        ["index.version", "4"],
    ]
    for setting in chance.sample(settings, chance.randint(0, 2)):
        git(top, "config", *setting)
    git(top, "--literal-pathspecs", "add", "-f", *chance.sample(files, min(3, len(files))))
    git(top, "commit", "-m", "Start")


def _fill(top, chance):
    files = []
    for _ in range(25):
        folder = top.joinpath(*chance.choices(_FOLDERS, k=chance.randint(0, 3)))
        folder.mkdir(parents=True, exist_ok=True)
        files.append(folder / chance.choice(_NAMES))
        files[-1].write_text("x = 1\n")
    for folder in sorted({top, *(file.parent for file in chance.sample(files, 3))}):
        (folder / ".gitignore").unlink(missing_ok=True)
        if chance.random() < 0.05:
            (folder / ".gitignore").symlink_to(_ignore_file(folder / "linked-rules", chance))
        else:
            _ignore_file(folder / ".gitignore", chance)
    return files


def _ignore_file(file, chance, most=5):
    lines = ["*", "!*/"] * (most > 2 and chance.random() < 0.1)
    for _ in range(chance.randint(0, most)):
        parts = [*chance.choices([*_FOLDERS, "*", "**"], k=chance.choice([0, 0, 1, 2]))]
        parts.append(chance.choice(chance.choice([_NAMES, _FOLDERS, _GLOBS])))
        line = (
            chance.choice(["", "", "", "/", "!", "!", "!/"]) + "/".join(parts) + chance.choice(["", "", "", "/", "  "])
        )
        lines.append(line.swapcase() if chance.random() < 0.1 and "[" not in line else line)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(chance.choice(["\n", "\r\n"]).join(lines).encode(chance.choice(["utf-8", "utf-8", "utf-8-sig"])))
    return str(file)


def _object_format(top):
    return git(top, "rev-parse", "--show-object-format")
