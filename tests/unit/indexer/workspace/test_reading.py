"""Source in a code page is read as its real text, however little of it is not ASCII."""

import pytest

from moorline_indexer.workspace.reading import decode
from support.workspaces import sync

CODE = "function total(order) {\n  return order.items.reduce((sum, item) => sum + item.price, 0);\n}\n\n"
WORDS = {
    "cp1252": "René|© 2020 Müller|5 €|à|£5|¿Qué?|Don’t|‘a’|——|•••|“é”|ÄÖÜ äöü|Größe|éléments créés|INFORMAÇÕES|Väärä määrä",
    "cp1251": "Привет|цена|Проверка входных данных|Помилка з'єднання",
    "shift_jis": "こんにちは|名前|表示|テスト|合計金額を計算する",
    "gbk": "你好|价格|错误|计算订单总金额",
    "big5": "計算訂單總金額",
    "euc-kr": "주문 합계를 계산한다",
    "euc-jp": "合計金額を計算する",
    "utf-8": "é|Привет|名前|😀",
}


@pytest.mark.parametrize("encoding", WORDS)
def test_a_few_words_decide_the_encoding(encoding):
    forms = ("// §\nlet a;\n", f'const s = "§"; total(order);\n{CODE}', f"{CODE * 350}// §\n{CODE}")
    texts = [form.replace("§", words) for words in WORDS[encoding].split("|") for form in forms]
    assert [text[-120:] for text in texts if decode(text.encode(encoding)) != text] == []


@pytest.mark.parametrize(("encoding", "words"), [("shift_jis", "表示する"), ("gbk", "计算金额"), ("cp1251", "Итого")])
@pytest.mark.parametrize("name", ["a.js", "a.py"])
def test_columns_count_the_real_characters(root, name, encoding, words):
    line = f'label = "{words}"; ' + ("function total() {}" if name == "a.js" else "total = 1")
    (root / name).write_bytes(f"{line}\r\n".encode(encoding))
    catalog = sync(root)
    assert catalog.text_of(name) == f"{line}\n"
    assert [it.symbol.column for it in catalog.symbols_named("total")] == [line.index("total")]
