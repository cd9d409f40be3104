"""How results look in a notebook."""

from xml.etree import ElementTree

from IPython.core.formatters import DisplayFormatter

MARKUP = "<script>alert('deploy')</script> & co"


def shown(value):
    return DisplayFormatter().format(value)[0]


def text_of(markup):
    tree = ElementTree.fromstring(f"<div>{markup.replace('<br>', '<br/>')}</div>")
    assert not [element for element in tree.iter() if element.tag.endswith("script")]
    return " ".join(tree.itertext())


def test_results_are_tables_in_which_stored_text_stays_text(local_forge):
    forge, xp = local_forge, local_forge.experience
    forge.versions.snapshot("empty")
    forge.remember(MARKUP, id=MARKUP, metadata={MARKUP: 1})
    outcome = xp.record(MARKUP, {"a": MARKUP}, error=MARKUP, task="deploy")
    lesson = xp.teach(MARKUP, {"a": MARKUP}, MARKUP, fix={"a": 1})
    verdict = xp.check(MARKUP, {"a": MARKUP}, run="one")

    records = [outcome, lesson, verdict, forge.get(MARKUP), forge.versions.diff("empty")]
    lists = [forge.recall("deploy"), forge.recent(), xp.lessons(), xp.advise("deploy"), xp.receipts()]
    for value in records + lists:
        assert MARKUP in text_of(shown(value)["text/html"])


def test_a_long_list_is_cut_and_an_empty_one_is_plain(local_forge):
    assert shown(local_forge.recent()) == {"text/plain": "[]"}
    local_forge.remember_many({"text": f"note {n}"} for n in range(45))

    assert "and 15 more" in shown(local_forge.recent(limit=100))["text/html"]


def test_an_explanation_is_a_picture_whose_boxes_do_not_overlap(local_forge):
    ids = local_forge.remember_many({"text": f"ticket{n} \x1b"} for n in range(4))
    local_forge.remember(MARKUP, links=[(id, "<b>caused") for id in ids])
    local_forge.relate(ids[0], ids[1], "follows")

    picture = shown(local_forge.why(MARKUP))["image/svg+xml"]

    assert all(text in text_of(picture) for text in (MARKUP, "<b>caused", "follows", "ticket3"))
    boxes = ElementTree.fromstring(picture).findall(".//{*}rect")
    assert len({(box.get("x"), box.get("y")) for box in boxes}) == 5
    assert "image/svg+xml" not in shown(local_forge.scope("empty").why("anything"))


def test_a_long_traceback_shows_its_exception(local_forge):
    frames = "  File mail.py, line 3\n" * 30
    local_forge.experience.record("mail", {}, error=f"Traceback (most recent call last):\n{frames}KeyError")
    assert "KeyError" in local_forge.experience.lessons()._repr_html_()
