"""Faults staged inside the real server and keeper, by code that each of their processes runs as it starts."""


def stage(code, folder, monkeypatch):
    (folder / "sitecustomize.py").write_text(code)
    monkeypatch.setenv("PYTHONPATH", str(folder))
