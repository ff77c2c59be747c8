"""Secrets are masked wherever they stand, and code never is. `§` stands for a random secret."""

import base64
import random
import string
import textwrap

import pytest

from moorline_indexer.languages.buffers import analyse_buffer
from moorline_indexer.spec import IndexSpec
from moorline_indexer.syntax.languages import language_of
from moorline_indexer.syntax.lexer import lex
from moorline_indexer.workspace.secrets import gate, mask_secrets
from support.repositories import git
from support.workspaces import sync, write

SECRETS = ["x7Kq2mVt9Lz4Rw8b", "9f86d081884c7d659a2feaa0c55ad015", "qzvkwjxhtrbnmgpd", "J8/kQ+3vZr_Tn-5yWb1xHc0="]
KEY_LINES = textwrap.wrap(base64.b64encode(random.Random(0).randbytes(1_204)).decode(), 64)
PEM = ["-----BEGIN RSA PRIVATE KEY-----", *KEY_LINES, "-----END RSA PRIVATE KEY-----"]

FORMS = [
    ("db.py", 'connect("host=db password=§")'),
    ("db.py", 'DSN = f"host={host} password=§ user={user}"'),
    ("Db.cs", 'var c = "Server=db;UID=sa;PWD=§;Encrypt=true";'),
    ("compose.yml", 'environment:\n  - "POSTGRES_PASSWORD=§"\n'),
    ("compose.yml", "environment:\n  MYSQL_ROOT_PASSWORD: § # for now\n"),
    ("compose.yml", "  DB_PASS: ${DB_PASS:-§}"),
    ("pod.yaml", "- name: DB_PASSWORD\n  value: §\n"),
    ("pod.yaml", '- name: "API_TOKEN"\n  value: "§"\n'),
    ("pod.yaml", "password: >-\n  §\n"),
    ("task.json", '[{"name": "DB_PASSWORD",\n  "value": "§"}]'),
    ("app.json", '{"clientSecret": "§", "apiKeys": ["§", "§"]}'),
    ("app.properties", "jwt.secret.key=§"),
    ("app.ini", "[db]\npasswd = §\n"),
    ("app.toml", "api-key = '§'"),
    ("settings.xml", "<server><password>§</password></server>"),
    ("settings.xml", "<password><![CDATA[§]]></password>"),
    ("web.config", '<add key="SmtpPassword" value="§" />'),
    ("site.xml", "<name>db.password</name>\n<value>§</value>"),
    ("main.tf", 'variable "db_password" {\n  type = string\n  default = "§"\n}'),
    ("Dockerfile", "ENV DB_PASSWORD §"),
    ("redis.conf", "requirepass §"),
    ("run.sh", "export PGPASSWORD=§\npsql --password § && mysql -u root -p§"),
    ("run.sh", "PGPASSWORD=§ psql -h db\nPASSWORD=§; run"),
    ("run.sh", "curl -s -u admin:§ -H 'Authorization: Bearer §' https://example.org"),
    ("run.sh", "a=$(curl -u admin:§)\nb=`mysql -u root -p§`\nc() { mysql -u root -p§;}"),
    ("init.sql", "CREATE USER a IDENTIFIED BY '§';\nALTER ROLE b WITH PASSWORD '§';"),
    ("a.py", 'DB_PASS = "§"'),
    ("a.py", 'def f(password: str | None = "§", token: Final[str] = b"§"): ...'),
    ("a.py", 'SECRET_KEY = (\n    "§"\n    "§"\n)'),
    ("a.py", 'app.config["SECRET_KEY"] = os.getenv("SECRET_KEY", "§")'),
    ("a.py", 'password = SecretStr("§")\nget(url, auth=("me", "§"))'),
    ("a.py", 'BODY = "{\\"password\\": \\"§\\"}"'),
    ("a.py", "# the API key is §\nx = 1"),
    ("a.py", 'password = "§'),
    ("a.ts", 'const secret: string = process.env.SECRET ?? "§";\nconst jwtSecret =\n  `§`;'),
    ("a.js", "/* token: § */ const url = 'mongodb://me:§@db/x';"),
    ("a.go", 'const password string = "§"\nvar jwtKey = []byte("§")'),
    ("a.rs", 'const API_KEY: &\'static str = "§";'),
    ("A.java", 'source.setPassword("§");'),
    ("a.c", '#define WIFI_PASSWORD "§"\nchar secret[] = "§";'),
    ("a.php", "define('DB_PASSWORD', '§'); $c = ['password' => '§'];"),
    ("a.rb", "CONFIG = <<~END\n  password: §\nEND"),
    ("notes.md", "The password is §."),
    ("notes.md", "The password for the staging database is\n`§`, for now."),
    ("notes.md", "**Password:** §\n\n| API key | staging | § |"),
]  # fmt: skip


@pytest.mark.parametrize(("path", "form"), FORMS)
def test_a_secret_is_masked_and_nothing_else(path, form):
    for secret in SECRETS:
        for given in (path, ""):
            assert mask_secrets(form.replace("§", secret), given) == form.replace("§", "*" * len(secret))


@pytest.mark.parametrize(
    ("path", "form", "password"),
    [
        ("a.py", 'DB_PASS = "§"', "swordfish"),
        ("a.py", 'PASSWORD = "§"', "correct horse battery staple"),
        ("a.py", 'URL = "postgres://me:§@db/x"', "p@ssw0rd"),
        ("a.py", '"host=db password=§"', "swordfish"),
        ("a.go", 'sql.Open("mysql", "root:§@tcp(db)/x")', "swordfish"),
        ("a.yml", "db:\n  password: §\n", "swordfish"),
        ("a.yml", "password: §\n", "k#9;a,(Z'q$1"),
        ("a.xml", "<password>§</password>", "swordfish"),
        ("a.md", "The password is §.", "hunter2"),
        ("a.md", "We changed the password to § today.", "Summer2024!"),
    ],
)
def test_a_password_that_someone_chose_is_masked(path, form, password):
    assert mask_secrets(form.replace("§", password), path) == form.replace("§", "*" * len(password))


@pytest.mark.parametrize("prefix", ["ghp_", "sk-", "xoxb-", "sk_live_", "hf_", "AIza", "acme_live_"])
def test_an_issued_token_needs_no_name(prefix):
    body = "".join(random.Random(prefix).choices(string.ascii_letters + string.digits, k=36))
    assert "*" * 36 in mask_secrets(f'call("{prefix}{body}")', "a.py")


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "tokenizer = GPT2TokenizerFast"),
        ("a.py", "token = GPT2TokenizerFast"),
        ("a.py", "private_key: Ed25519PrivateKey"),
        ("a.py", "create(user=name, password=hashed_pw2)\ncreate(\n    password=hashed_pw2\n)"),
        ("a.py", "password = read_password()\napi_key: str | None = None"),
        ("a.py", 'TOKEN_FIELD = "access_token"\nPASSWORD = "password"\neos_token = "<|endoftext|>"'),
        ("a.py", 'password = os.environ["DB_PASS"]\nsecret = os.getenv("S3_SECRET")\nfirst_pass = "forward"'),
        ("a.py", 'print("password: ", hidden, "and", more)\nurl = "?password="+word+"&x=1"'),
        ("a.py", 'dsn = f"postgres://{user}:{password}@{host} password={password}" + "password=%s"'),
        ("a.py", 'FIELDS = ("password", "email")\nLABELS = {"password": "Enter it again"}'),
        ("a.py", 'A = "-----BEGIN PRIVATE KEY-----"\ndef load_certificate(): ...\nB = "-----END PRIVATE KEY-----"'),
        ("a.ts", "function sign(secret: Uint8Array, key: Base64String) {}\ninterface A {\n  secret: Uint8Array\n}"),
        ("a.go", 'import secret "k8s.io/api/core/v1"'),
        ("a.tsx", '<input type={hidden ? "password" : "text"} password={typed2} />'),
        ("a.yml", 'password: "${DB_PASS}"\nsecret: {{ .Values.secret }}\npasswd: null\nsecretName: tls-2024'),
        ("a.yml", "password_file: /run/secrets/db\ntoken: ${{ secrets.GITHUB_TOKEN }}\npassword: !Ref DbPassword"),
        ("a.sh", 'PASSWORD="$1"\nDB_PASSWORD=$(cat "$file")\nPWD=/srv/app\nSECRET=`cat the file`'),
        ("a.md", "The password is required. Its hash is SHA256. A token is sent as `X-Api-Token`."),
        ("a.json", '{"integrity": "sha512-x7Kq2mVt9Lz4Rw8bx7Kq2mVt9Lz4Rw8b", "public_key": "x7Kq2mVt9Lz4Rw8b"}'),
    ],
)  # fmt: skip
def test_code_and_placeholders_are_untouched(path, text):
    assert mask_secrets(text, path) == text
    assert mask_secrets(text) == text


def test_a_name_in_code_is_never_masked_however_random(root):
    write(
        root,
        f"#- a.py\ntokenizer = GPT2TokenizerFast\npassword = {SECRETS[0]}\n\n\nclass Model:\n    def load(self): ...\n",
    )
    catalog = sync(root)
    assert [it.symbol.name for it in catalog.symbols_of("a.py")] == ["tokenizer", "password", "Model", "load"]
    assert catalog.text_of("a.py") == (root / "a.py").read_text()


@pytest.mark.parametrize(
    ("path", "form", "names"),
    [
        ("a.sh", 'a() {\n  PASSWORD=§"x y"\n}\nb() { :; }', "a b"),
        ("a.cpp", 'auto a = R"x(password=\'§)x";\nvoid b() {}', "a b"),
        ("a.py", 'A = "-----BEGIN PRIVATE KEY-----"\nclass PKCS8RSA2048OAEPSHA256: ...', "A PKCS8RSA2048OAEPSHA256"),
        ("a.py", 'def é(ü="ö", password="§",\n  secret="§"): ...\nclass B(base(secret="§")): ...', "é B"),
        ("a.py", 'import ghp_§§\nghp_§§ = 1\ndef a(password="§"\ndef b(): ...', "a b"),
        ("a.ts", 'import a from "https://me:§@example.org/a.ts";\nfunction b(password = "§") {}', "b"),
    ],
)
def test_stars_cost_no_symbol_and_no_symbol_keeps_a_secret(root, path, form, names):
    write(root, f"#- {path}\n{(text := form.replace('§', SECRETS[0]))}\n")
    catalog, unsaved = sync(root), analyse_buffer(path, text)
    assert [it.symbol.name for it in catalog.symbols_of(path)] == names.split()
    assert [it.name for it in unsaved.outline.symbols] == names.split()
    assert SECRETS[0] not in repr([unsaved, catalog.symbols_of(path), catalog.rows("SELECT * FROM imports")])


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", 'KEY = """' + "\n".join(PEM) + '"""\n'),
        ("a.py", "KEY = (\n" + "".join(f'    b"{line}\\n"\n' for line in PEM) + ")\n"),
        ("a.js", "const key = `" + "\n".join(PEM) + "`;\n"),
        ("a.go", "const key = `\n" + "\n".join(PEM) + "\n`\n"),
        ("A.java", "".join(f'text.append("{line}\\n");\n' for line in PEM)),
        ("a.json", '{"k": "' + "\\n".join(PEM).replace("/", "\\/") + '\\n"}'),
        ("a.yml", "k: |\n" + "".join(f"  {line}\n" for line in PEM)),
        ("a.rs", "".join(f"// {line}\n" for line in PEM)),
        ("a.txt", " ".join(PEM)),
        ("a.txt", "\n".join([PEM[0], "Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC,3F17", "", *PEM[1:]])),
        ("no end.txt", "\n".join(PEM[:-2])),
        ("no start.txt", "\n".join(PEM[1:])),
    ],
    ids=lambda it: it[:12],
)
def test_a_private_key_is_masked_however_it_is_written(path, text):
    expected = text
    for line in KEY_LINES:
        line = line.replace("/", "\\/") if path == "a.json" else line
        expected = expected.replace(line, "*" * len(line))
    assert mask_secrets(text, path) == expected != text


@pytest.mark.parametrize("path", ["a.py", "a.ts", "a.go"])
def test_in_any_jumble_of_code_only_strings_and_comments_change(path):
    """The texts span several pieces, so strings and comments are open across their ends."""
    chance, changed = random.Random(path), 0
    parts = [
        *"\"'`{}()#\\ \n\n",
        '"""',
        "/* ",
        " */",
        "/",
        "// ",
        ' f"',
        "${",
        " password=hunter2 ",
        " secret: x7Kq2mVt9Lz4 ",
    ]
    for _ in range(15):
        text = "".join(chance.choices(parts, k=5_000))
        masked, code = mask_secrets(text, path), lex(text, language_of(path)).code
        assert all(old == new or seen == " " for old, new, seen in zip(text, masked, code, strict=True))
        changed += masked != text
    assert changed == 15


def test_a_secret_is_found_wherever_a_long_line_is_cut():
    form = f'run("host=db password=swordfish", key, {{token: "{SECRETS[0]}"}}); /* The password is hunter2 */ '
    for length in range(len(form)):
        masked = mask_secrets("a" * length + ";" + form * 100, "a.js")
        assert (
            masked.count(form.replace(SECRETS[0], "*" * 16).replace("hunter2", "*" * 7).replace("swordfish", "*" * 9))
            == 100
        )


def test_a_secret_is_found_wherever_the_pieces_end():
    form = f'SECRET_KEY = (\n\n    "{SECRETS[0]}"\n)\nNOTE = """\n\n\nThe password is\n\nhunter2\n"""\n'
    for length in range(gate._PIECE_CHARACTERS - len(form), gate._PIECE_CHARACTERS):
        masked = mask_secrets("#" * length + "\n" + form, "a.py")
        assert masked.endswith(form.replace(SECRETS[0], "*" * 16).replace("hunter2", "*" * 7))


@pytest.mark.parametrize("end", ["\n\n\n", "; "], ids=["many lines", "one line"])
def test_a_key_press_in_a_long_file_has_one_piece_read_again(monkeypatch, end):
    text = "".join(f'step_{n} = connect("host=db{n}&password=swordfish"){end}' for n in range(2_000))
    mask_secrets(text, "a.py")
    read, search, lex_once = [], gate.shaped_secrets, gate.lex_once
    monkeypatch.setattr(gate, "shaped_secrets", lambda piece: read.append(piece) or search(piece))
    monkeypatch.setattr(gate, "lex_once", lambda piece, language: read.append(piece) or lex_once(piece, language))
    assert "swordfish" not in mask_secrets("x" + text, "a.py")
    assert len(read) == 2
    assert max(map(len, read)) < 3 * gate._PIECE_CHARACTERS


@pytest.mark.parametrize(
    "part",
    ["secret=a,", 'password="', "token ", "key", "://a:", "eyJ-", "a_", "curl ", "<password>", "-----BEGIN PRIVATE KEY-----",
     "-----END PRIVATE KEY-----", "password: ", "password='\\", "password is "],
)  # fmt: skip
@pytest.mark.timeout(60)
def test_a_long_line_takes_linear_time(part):
    """At the square of its length, any of these would take minutes."""
    text = part * (100_000 // len(part))
    assert len(mask_secrets(text, "a.yml")) == len(text)


def test_no_file_of_the_index_holds_a_secret(root):
    import docx

    for number, (path, form) in enumerate(FORMS):
        write(root, f"#- {number}/{path}\n{form.replace('§', SECRETS[0])}\n")
    write(root, f"#- .env\nx={SECRETS[0]}\n#- rows.csv\nname,password\nBo,swordfish\n#- a.md\n# Token {SECRETS[0]}\n")
    (root / "a.html").write_text("".join(f"<p>{line}</p>" for line in PEM))
    document = docx.Document()
    for line in PEM:
        document.add_paragraph(line)
    document.save(root / "a.docx")
    git(root, "init")
    git(root, "commit", "--allow-empty", "-m", f"The password is {SECRETS[0]}.")
    options = {"sources": (str(root / "rows.csv"),)}
    catalog = sync(root, **options)
    assert (catalog.file_count(), len(catalog.commits())) == (len(FORMS) + 4, 1)
    stored = b"".join(file.read_bytes() for file in IndexSpec(root, **options).folder.iterdir()).lower()
    assert b"password is" in stored
    assert [it for it in (SECRETS[0], "swordfish", *KEY_LINES) if it.lower().encode() in stored] == []
