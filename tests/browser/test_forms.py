"""The settings forms in a real browser, on the demo. Nothing here is saved."""

import pytest
from playwright.sync_api import expect


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def stay_when_asked(page, control):
    with page.expect_event("dialog") as asked:
        page.once("dialog", lambda dialog: dialog.dismiss())
        control.click(no_wait_after=True)
    assert asked.value.type == "beforeunload"


def test_it_shows_the_office_hours_that_are_switched_on(page, demo):
    page.goto(f"{demo}/settings/policies/new/?preset=faq")

    expect(page.get_by_label("Time zone")).to_be_visible()
    page.get_by_label("Only in office hours").uncheck()
    expect(page.get_by_label("Time zone")).to_be_hidden()


@pytest.mark.parametrize(
    ("path", "name"),
    [("policies/new/?preset=faq", "office_hours__to"), ("endpoints/edit/order/", "arguments_name")],
)
def test_it_shows_a_fault_clear_of_the_save_bar(page, demo, path, name):
    page.set_viewport_size({"width": 1100, "height": 640})
    page.goto(f"{demo}/settings/{path}")
    page.locator(f"[name={name}]").fill("no good")

    press(page, "Save")

    fault = page.locator(".field > .error")
    expect(fault).to_be_in_viewport(ratio=1)
    box = fault.bounding_box()
    assert box["y"] + box["height"] < page.locator(".save-bar").bounding_box()["y"]


def test_it_shows_a_hidden_field_that_stops_a_save(page, demo):
    page.goto(f"{demo}/settings/policies/new/?preset=faq")
    page.get_by_label("Minimum confidence").fill("0.9")
    page.locator("[name=mode][value=auto_draft]").check()

    press(page, "Save")

    expect(page.get_by_label("Minimum confidence")).to_be_focused()


def test_it_asks_before_losing_changes_that_a_fault_left_unsaved(page, demo):
    page.goto(f"{demo}/settings/protocols/new/")
    page.get_by_label("Name", exact=True).fill("opening_hours")
    press(page, "Save")
    expect(page.locator(".field > .error")).to_be_visible()

    stay_when_asked(page, page.get_by_role("link", name="Articles"))

    expect(page.get_by_label("Name", exact=True)).to_have_value("opening_hours")


def test_it_asks_before_another_button_loses_changes(page, demo):
    page.goto(f"{demo}/settings/mailboxes/edit/support@larkspur.example/")
    page.get_by_label("Tone").fill("Brisk")

    stay_when_asked(page, page.get_by_role("button", name="Suggest replies"))

    assert not page.locator("[aria-busy]").count()


def test_it_notes_changes_to_a_past_thread(page, demo):
    page.goto(f"{demo}/advisor/threads")
    page.locator(".advice a").first.click()

    page.get_by_role("textbox", name="Answer").fill("We do.")

    expect(page.get_by_text("Unsaved changes")).to_be_visible()


def test_it_leaves_the_export_button_ready_after_its_download(page, demo):
    page.goto(f"{demo}/settings/privacy/?customer=maya@lindqvist.example")

    with page.expect_download():
        press(page, "Export")

    assert not page.locator("[aria-busy]").count()
