"""The inbox in a real browser. All tests share one demo, and each writes the mail that it changes."""

import re

import pytest
from playwright.sync_api import expect

from replygate.interfaces.demo.script import script
from tests.support.browser import assert_accessible
from tests.support.installation import eventually

HELD = "An answer that is not automated"
CARD = {"name": "card.txt", "mimeType": "text/plain", "buffer": b"Hi"}
IS_TOO_WIDE = "box => box.scrollWidth > box.clientWidth"
PHONE = {"width": 375, "height": 740}


def ask(page, demo, label):
    page.goto(f"{demo}/demo/")
    page.get_by_role("button", name=label).click()
    page.wait_for_url("**/demo/?thread=*")
    return f"{demo}/threads/{page.url.rpartition('=')[2]}/"


def open_new_draft(page, demo):
    url = ask(page, demo, HELD)
    expect(page.get_by_role("button", name="Approve", exact=True)).to_be_visible()
    page.goto(url)
    return url


def open_by_subject(page, demo, subject):
    page.goto(f'{demo}/?q="{subject}"')
    page.locator(".thread-link", has_text=subject).first.click()
    expect(page.locator("#subject")).to_have_text(subject)


def test_it_opens_with_mail_in_every_state(page, demo):
    page.goto(f"{demo}/?folder=all")

    states = set(page.locator(".thread-link .state").all_inner_texts())

    assert states >= {"Open", "AI drafted", "Auto-sent", "Answered", "Delivery problem", "Machine mail", "Closed"}


def test_it_answers_or_holds_every_sample_question(page, demo):
    answered = []
    for question in script().questions:
        ask(page, demo, question.label)
        sent, held = page.locator("#result .badge", has_text="Auto-sent"), page.locator("#result .outcome")
        expect(sent.or_(held)).to_be_visible()
        answered.append(sent.is_visible())
    assert answered[0] and not any(answered[-3:])

    expect(page.locator("#result")).to_contain_text("This draft was written by AI")
    expect(page.locator("#result")).to_contain_text("It tries to instruct the AI")
    assert_accessible(page)
    page.get_by_role("button", name="Approve", exact=True).click()
    expect(page.locator(".message.is-ours[id]")).to_contain_text("Shipping costs")


def test_it_shows_why_a_reply_was_held(page, demo):
    open_by_subject(page, demo, "Returning a teapot")

    expect(page.locator(".message mark")).to_contain_text("money back")
    expect(page.locator(".outcome")).to_contain_text("Held for review")
    expect(page.get_by_role("list", name="Failed guardrails").locator("li").first).to_contain_text("needs a person")
    expect(page.get_by_label("Reply", exact=True).last).to_have_value(re.compile("within 30 days"))


def test_it_clears_a_backlog_with_one_key_for_each_draft(page, demo):
    for _ in range(2):
        open_new_draft(page, demo)
    page.goto(f"{demo}/?folder=done&category=gifts")
    answered = page.locator(".state", has_text=re.compile("Answered|Sending")).count()
    page.goto(f"{demo}/?folder=drafted&category=gifts")
    rows = page.locator(".thread-row")
    waiting = rows.count()
    assert waiting >= 3

    page.keyboard.press("j")
    page.keyboard.press("Enter")
    expect(page.locator("#send")).to_be_visible()
    page.keyboard.down("a")
    expect(rows).to_have_count(waiting - 1)
    page.keyboard.down("a")  # still held, which must not send the next
    page.keyboard.up("a")
    assert not page.locator("[aria-busy]").count() and rows.count() == waiting - 1
    for left in reversed(range(waiting - 1)):
        page.keyboard.press("a")
        expect(rows).to_have_count(left)

    expect(page.locator(".empty")).to_be_visible()
    assert_accessible(page)
    page.goto(f"{demo}/?folder=done&category=gifts")
    expect(page.locator(".state", has_text="Answered")).to_have_count(answered + waiting)


def test_it_keeps_typed_text_through_a_reload_until_it_is_sent(page, demo):
    url = open_new_draft(page, demo)
    reply = page.locator("#reply textarea")
    page.keyboard.press("e")
    reply.fill("")
    page.keyboard.type("a card can be added")
    page.get_by_label("Cc").fill("bo@partner.example")
    page.keyboard.press("Enter")

    page.reload()

    expect(reply).to_have_value("a card can be added")
    page.get_by_label("Attach files").set_input_files(CARD)
    reply.press("Control+Enter")
    expect(page.locator(".toast")).to_contain_text("Sending")
    page.goto(url)
    expect(page.locator(".message.is-ours[id]")).to_contain_text(re.compile("bo@partner.*a card can.*card.txt", re.S))
    expect(reply).to_have_value("")


def test_it_keeps_a_file_through_a_refusal_and_says_when_a_reload_has_lost_it(page, demo):
    url = open_new_draft(page, demo)
    page.get_by_label("Attach files").set_input_files(CARD)
    page.get_by_label("Cc").fill("nonsense")
    page.locator("#send").click()
    expect(page.locator(".toast")).to_contain_text("not an email address")
    expect(page.get_by_role("button", name="Remove card.txt")).to_be_visible()

    page.reload()
    page.get_by_label("Cc").fill("")
    expect(page.locator("#lost-files")).to_contain_text("card.txt", use_inner_text=True)
    with page.expect_event("dialog") as asked:
        page.once("dialog", lambda dialog: dialog.dismiss())
        page.locator("#send").click()
    assert asked.value.message == "Send without card.txt?"

    page.get_by_label("Attach files").set_input_files(CARD)
    expect(page.locator("#lost-files")).to_be_hidden()
    page.locator("#send").click()
    expect(page.locator(".toast")).to_contain_text("Sending")
    page.goto(url)
    expect(page.locator(".message.is-ours[id]")).to_contain_text("card.txt")
    expect(page.locator("#lost-files")).to_be_hidden()


def test_it_keeps_a_refused_replys_unticked_file_unticked_and_its_long_name_in_the_box(page, demo):
    url = open_new_draft(page, demo)
    page.get_by_label("Attach files").set_input_files(CARD | {"name": "a long name " * 12 + ".txt"})
    assert not page.locator(".exchange").evaluate(IS_TOO_WIDE)
    page.locator("[name=to]").fill("nobody@closed.example")
    page.locator("#send").click()
    expect(page.locator(".toast")).to_contain_text("Sending")
    page.goto(url)
    page.get_by_role("button", name="Edit and try again").click()

    page.locator("[name=kept_file]").uncheck()
    page.reload()

    expect(page.locator("[name=kept_file]")).not_to_be_checked()
    assert not page.locator(".exchange").evaluate(IS_TOO_WIDE)


def test_it_shows_the_whole_reply_after_the_window_narrows(page, demo):
    open_by_subject(page, demo, "Returning a teapot")

    page.set_viewport_size(PHONE)

    reply = page.locator("#reply textarea")
    eventually(lambda: reply.evaluate("area => area.scrollHeight <= area.clientHeight"))


def test_it_keeps_a_typed_decision_while_another_thread_is_open(page, demo):
    page.goto(f"{demo}/?folder=questions")
    rows, decision = page.locator(".thread-link"), page.get_by_label("Your decision")
    rows.first.click()
    decision.fill("On Fridays")

    rows.last.click()
    expect(decision).to_have_value("")
    rows.first.click()

    expect(decision).to_have_value("On Fridays")


def test_it_shows_two_operators_to_each_other_and_sends_once(page, demo):
    url = open_new_draft(page, demo)
    with page.context.browser.new_context() as elsewhere:
        colleague = elsewhere.new_page()
        colleague.goto(f"{demo}/demo/")
        colleague.get_by_text("See the app as").click()
        colleague.get_by_role("button", name="Omar Haddad").click()
        colleague.goto(url)
        colleague.locator("#reply textarea").fill("My own words")
        expect(page.locator("#notices")).to_contain_text("Omar Haddad is writing a reply")
        expect(colleague.locator("#notices")).to_contain_text("Ada Brandt is looking")

        page.keyboard.press("a")
        expect(page.locator(".toast")).to_contain_text("Sending")
        colleague.keyboard.press("Control+Enter")

        expect(colleague.locator("#stale")).to_be_visible()
        expect(colleague.locator("#reply textarea")).to_have_value("My own words")
        expect(colleague.locator(".message.is-ours")).to_have_count(1)


def test_it_rejects_notes_assigns_and_closes_by_keyboard(page, demo):
    url = open_new_draft(page, demo)

    page.keyboard.press("r")
    assert_accessible(page)
    page.keyboard.press("Enter")
    expect(page.locator(".inspector")).to_contain_text("Rejected by Ada Brandt: Wrong answer")
    page.keyboard.press("n")
    page.keyboard.type("Asked the shop")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".is-note")).to_contain_text("Asked the shop")
    page.keyboard.press("m")
    expect(page.locator("#folder-mine .count")).to_have_text("1")
    page.keyboard.press("c")
    expect(page.locator("#folder-mine .count")).to_have_count(0)
    page.go_back()

    expect(page).to_have_url(url)
    expect(page.locator(".thread-bar .state")).to_have_text("Closed")


def test_it_lists_new_mail_without_a_reload_and_keeps_the_selection(page, demo):
    page.goto(f"{demo}/?folder=all")
    rows = page.locator(".thread-row")
    page.keyboard.press("j")
    page.keyboard.press("x")

    arrived = ask(page.context.new_page(), demo, "A routine question")

    expect(rows.first.get_by_role("link")).to_have_attribute("href", f"{arrived.removeprefix(demo)}?folder=all")
    expect(page.locator("#selected-count")).to_have_text("1 selected")
    page.keyboard.press("/")
    page.keyboard.type("darjeeling")
    page.keyboard.press("Enter")
    expect(rows).to_have_count(1)
    page.get_by_label("Select every thread").check()
    page.locator("#bulk").get_by_role("button", name="Close").click()
    expect(rows.locator(".state")).to_have_text("Closed")
    expect(page.locator("#bulk")).to_be_hidden()


def test_it_shows_formatted_mail_without_asking_its_sender_for_anything(page, demo):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    open_by_subject(page, demo, "This week, the first flush from Darjeeling")

    page.get_by_text("Formatted version").click()

    expect(page.frame_locator("iframe").locator("b")).to_have_text("eleven gardens")
    assert all(url.startswith(demo) for url in asked)


@pytest.mark.parametrize(("scheme", "size"), [("light", None), ("dark", None), ("light", PHONE)])
def test_it_is_accessible_and_fits_the_screen(page, demo, scheme, size):
    page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
    page.set_viewport_size(size or page.viewport_size)
    boxes = page.locator("html, main, .exchange, .rows")
    is_too_wide = f"boxes => boxes.some({IS_TOO_WIDE})"

    page.goto(f"{demo}/?folder=all")
    assert_accessible(page)
    assert not boxes.evaluate_all(is_too_wide)
    for subject in ("Returning a teapot", "Paying by card"):
        open_by_subject(page, demo, subject)
        assert_accessible(page)
        assert not boxes.evaluate_all(is_too_wide)
