"""Questions that need no embedder, with a scripted model."""

import pytest
from dulwich import porcelain

from support.asking import DAYS, UPLOADS, answer_of, ask, by_words
from support.workspaces import SHOP, resolver_of, write


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    root = tmp_path_factory.mktemp("shop").resolve()
    write(root, SHOP)
    return resolver_of(root)


@pytest.mark.parametrize(
    ("question", "symbols"),
    [
        ("Where is `reverse_charge` defined?", ["reverse_charge"]),
        ("what calls Outbox.enqueue_letter()", ["welcome", "remind"]),
        ("What does welcome call?", ["Outbox.enqueue_letter"]),
        ("Which files import mail?", ["", ""]),
        ("Does the class Outbox exist in this project?", ["Outbox"]),
        ("Is there a function called refund_all?", []),
        ("Where is quantum_flux?", []),
        ("What calls thank?", []),
    ],
)
def test_exact_answers_need_no_model(shop, question, symbols):
    answer = answer_of(shop, by_words(shop), question)
    assert ([hit.symbol for hit in answer.citations], answer.found) == (symbols, bool(symbols))


@pytest.mark.parametrize(
    ("question", "says", "denies"),
    [
        ("Does Mailer.enqueue_letter exist?", "is defined here", False),
        ("Does Parcel.weigh exist?", "but", False),
        ("Where is `OrderedDict` defined?", "collections/__init__.py", False),
        ("Where is `Box` defined?", "but", False),
        ("Does the file ignored.py exist?", "but", False),
        ("What calls thank?", "has no callers", True),
        ("What calls Parcel.on_wrap?", "there may be some", False),
        ("Is there a function called refund_all?", "Nothing in the workspace", True),
    ],
)
def test_a_thing_is_denied_only_where_that_is_known(root, question, says, denies):
    more = (
        "#- more.py\nfrom collections import OrderedDict\nfrom elsewhere import Box\nfrom mail import Outbox\n"
        "class Mailer(Outbox): ...\nclass Parcel(Box):\n    def on_wrap(self): ...\n"
        "#- .gitignore\nignored.py\n#- ignored.py\nx = 1\n"
    )
    text = ask(root, question, more=more).text
    assert (says in text, "Nothing in" in text or "has no callers" in text) == (True, denies)


@pytest.mark.parametrize(
    ("question", "manifest", "line"),
    [
        ("What is the minimum Python version the shop supports?", "pyproject.toml", 'requires-python = ">=3.9"'),
        ("Which versions of Python are supported?", "setup.cfg", "python_requires = >=3.10"),
        ("Which Node version do we need?", "package.json", '{"engines": {"node": ">=20"}}'),
        ("What is the oldest Go that this needs?", "go.mod", "go 1.22"),
    ],
)
def test_the_version_that_is_needed_comes_from_the_manifest(root, question, manifest, line):
    write(root, f"#- {manifest}\n\n{line}\n#- examples/{manifest}\n{line.replace('2', '1').replace('3', '2')}\n")
    answer = ask(root, question, more=UPLOADS)
    assert (answer.citations[0].place, line in answer.text) == (f"{manifest}:2", True)


@pytest.mark.parametrize(
    ("question", "manifest", "line"),
    [
        ("What licence does the shop have?", "pyproject.toml", 'license = "MIT"'),
        ("Under which license is this released?", "package.json", '{"license": "ISC"}'),
        ("What is the shop's licence?", "setup.py", '"License :: OSI Approved :: BSD License",'),
        ("How is the shop licensed?", "Cargo.toml", 'license = "Apache-2.0"'),
    ],
)
def test_the_licence_comes_from_the_manifest(root, question, manifest, line):
    answer = ask(root, question, more=f'#- {manifest}\nlicense = {{file = "COPYING"}}\n{line}\n')
    assert (answer.citations[0].place, line in answer.text) == (f"{manifest}:2", True)


@pytest.mark.parametrize(("question", "paths"), [(DAYS, ["docs/returns.md"]), ("Who waters the roses?", [])])
def test_without_an_embedder_the_words_decide(root, question, paths):
    assert [hit.path for hit in ask(root, question, "Nonsense.").citations[:1]] == paths


@pytest.mark.parametrize("path", ["shop/till.py", "shop\\till.py", ".\\shop\\till.py"])
def test_a_path_may_be_spelled_as_on_windows(root, path):
    more = "#- shop/till.py\nCOINS = 3\n#- stall/till.py\nCOINS = 4\n#- day.py\nimport shop.till\n"
    assert [hit.path for hit in ask(root, f"What imports {path}?", more=more).citations] == ["day.py"]
    assert [hit.path for hit in ask(root, f"What does {path} do?", "No.", more).context] == ["shop/till.py"]


def test_a_small_file_is_given_whole(root):
    answer = ask(root, "What does notices.py do?", "It sends.")
    assert (answer.route, answer.prompt.count("enqueue_letter")) == ("file", 2)


def test_a_question_about_change_cites_commits(root):
    write(root, SHOP)
    with porcelain.init(root) as repository:
        for name, message in (
            ("pay.py", b"Credit the card directly\n\nCheques were slow."),
            ("mail.py", b"Add an outbox"),
        ):
            porcelain.add(repository, [root / name])
            porcelain.commit(repository, message, author=b"A <a@example.org>", committer=b"A <a@example.org>")
    answer = ask(root, "When and why did reverse_charge change?")
    assert "Cheques were slow." in answer.text
    assert [len(hit.commit) for hit in answer.citations] == [40]


@pytest.mark.parametrize(
    "question",
    [
        DAYS,
        "What does reverse_charge do?",
        "what does welcome do",
        "What calls thank?",
        "Where do we wait between retries?",
        "How are refunds handled?",
        "How do I run the tests?",
        "What is Outbox?",
        "what is default timeout",
        "What is cached?",
        "Which database is used?",
        "Explain pay.py",
        "Is it written in Python?",
        "Are the tests in Python?",
        "How does the welcome function work, in general?",
        "What is this project for, in general?",
        "How do we send mail in Python?",
        "Was macht die Klasse Outbox?",
    ],
)
def test_without_retrieval_nothing_is_said_of_the_workspace(shop, question):
    answer = answer_of(shop, by_words(shop), question, retrieval=False)
    assert (answer.found, answer.route, answer.citations) == (False, "none", ())
    assert "has not been read" in answer.text


@pytest.mark.parametrize(
    "question",
    [
        "What is a mutex?",
        "explain recursion",
        "What is the difference between a list and a tuple?",
        "How do I reverse a list in JavaScript?",
        "What is a Python decorator?",
        "In general, why are retries spaced out?",
    ],
)
def test_without_retrieval_a_general_question_is_answered_as_such(shop, question):
    says = "It is a common idea. In this project it is in locks.py. It is used twice."
    answer = answer_of(shop, by_words(shop), question, says, retrieval=False)
    assert (answer.found, answer.route) == (True, "none")
    assert answer.text == "From the model's general knowledge, without reading the workspace: It is a common idea."


@pytest.mark.parametrize(
    ("source", "question", "right", "wrong"),
    [
        (
            "The warehouse notifies the courier about each parcel.",
            "Who is notified about each parcel?",
            "The warehouse notifies the courier about each parcel.",
            "The courier notifies the warehouse about each parcel.",
        ),
        (
            "Stock is balanced by moving crates from the cellar to the attic.",
            "How is stock balanced?",
            "Stock is balanced by moving crates from the cellar to the attic.",
            "Stock is balanced by moving crates from the attic to the cellar.",
        ),
        (
            "Gift vouchers last 12 months and credit notes last 6 months.",
            "How many months do gift vouchers last?",
            "Gift vouchers last 12 months and credit notes last 6 months.",
            "Gift vouchers last 6 months.",
        ),
    ],
)
def test_a_sentence_that_rearranges_its_source_is_dropped(root, source, question, right, wrong):
    more = f"#- docs/rules.md\n{source}\n"
    assert ask(root, question, right, more).text == f"{right} [1]"
    answer = ask(root, question, wrong, more)
    assert (answer.is_excerpts, source in answer.text, wrong in answer.text) == (True, True, False)
