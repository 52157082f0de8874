from django.urls import include, path

from replygate.interfaces.web.inbox import actions, calls, health, originals, pausing, queue, thread

on_a_thread = [
    path("", thread.show_thread, name="thread"),
    path("presence/", thread.note_presence, name="thread-presence"),
    path("send/", actions.send, name="thread-send"),
    path("draft/", actions.save_draft, name="thread-draft"),
    path("discard/", actions.discard_draft, name="thread-discard"),
    path("reject/", actions.reject, name="thread-reject"),
    path("candidate/", actions.pick_candidate, name="thread-candidate"),
    path("settle/", actions.settle, name="thread-settle"),
    path("calls/<int:suggestion_id>/approve/", calls.approve, name="thread-approve-action"),
    path("calls/<int:suggestion_id>/look-up/", calls.look_up, name="thread-look-up"),
    path("runs/<int:run_id>/settle/", calls.settle, name="thread-settle-action"),
    path("note/", actions.add_note, name="thread-note"),
    path("assign/", actions.assign, name="thread-assign"),
    path("take-over/", actions.take_over, name="thread-take-over"),
    path("hand-back/", actions.hand_back, name="thread-hand-back"),
    path("clear-floor/", actions.clear_floor, name="thread-clear-floor"),
    path("close/", actions.close, name="thread-close"),
    path("reopen/", actions.reopen, name="thread-reopen"),
    path("suggest/", actions.suggest, name="thread-suggest"),
]
on_a_message = [
    path("html/", originals.show_html, name="message-html"),
    path("html/images/", originals.show_html_with_images, name="message-html-images"),
    path("files/<int:index>/", originals.download_attachment, name="message-file"),
    path("source/", originals.download_source, name="message-source"),
    path("overrule/", actions.overrule_machine, name="message-overrule"),
]
urlpatterns = [
    path("", queue.show_queue, name="queue"),
    path("threads.csv", queue.export_queue, name="threads-export"),
    path("threads/assign/", actions.assign_selected, name="threads-assign"),
    path("threads/close/", actions.close_selected, name="threads-close"),
    path("threads/<int:thread_id>/", include(on_a_thread)),
    path("messages/<int:message_id>/", include(on_a_message)),
    path("automation/pause/", pausing.pause_automation, name="pause-automation"),
    path("healthz", health.report_health, name="health"),
    path("metrics", health.report_metrics, name="metrics"),
]
