import base64
import json
import zipfile
from datetime import UTC, datetime

import pytest
from conversation_samples import SAMPLES, email, mbox, messages, read, slack_post, spoken, telegram_says

from memlens.sources.readers import reader_for
from memlens.store.decoding import UnreadableError

DAY = 24 * 60
SLACK = {
    "users.json": [
        {"id": "U1", "team_id": "T1", "name": "mira", "profile": {"real_name": "Mira Holt"}},
        {"id": "U2", "team_id": "T1", "name": "kilnbot", "is_bot": True, "deleted": True},
    ],
    "channels.json": [{"id": "C1", "name": "studio"}],
    "groups.json": [{"id": "G1", "name": "pay"}],
    "dms.json": [{"id": "D1"}],
    "studio/2026-03-02.json": [slack_post(0, "U1", "<@U2> when?", thread=0), slack_post(5, "U1", "See <#C1>")],
    "studio/2026-03-03.json": [slack_post(DAY, "U2", "Friday", thread=0)],
    "studio/2026-03-09.json": [slack_post(7 * DAY, "U1", "Thanks", thread=0), slack_post(7 * DAY + 1, "U1", "Old", -9)],
    "pay/2026-03-02.json": [slack_post(0, "U1", "Raise")],
    "D1/2026-03-02.json": [slack_post(0, "U1", "Psst")],
    "unlisted/2026-03-02.json": [slack_post(0, "U9", "Who", user_profile={"real_name": "Guest"})],
}


def test_a_slack_export_in_its_archive(project):
    with zipfile.ZipFile(project.root / "x.zip", "w") as archive:
        for name, content in SLACK.items():
            archive.writestr(name, json.dumps(content))
    query = """select path[7:], any_value(scope), list(speaker || ': ' || text order by position)
        from messages group by 1 order by 1"""
    assert project.ingest(query) == [
        ("D1/2026-03-02.json", "private", ["Mira Holt: Psst"]),
        ("pay/2026-03-02.json", "private", ["Mira Holt: Raise"]),
        ("studio/2026-03-02.json", "shared", ["Mira Holt: See #studio"]),
        (
            "studio/2026-03-02.json#1772442000.000100",
            "shared",
            ["Mira Holt: @kilnbot when?", "kilnbot: Friday", "Mira Holt: Thanks"],
        ),
        ("studio/2026-03-09.json#1772441460.000100", "shared", ["Mira Holt: Old"]),
        ("unlisted/2026-03-02.json", "private", ["Guest: Who"]),
    ]
    query = """select distinct p.name, p.handles, p.is_deactivated, m.is_bot from messages m
        join documents d using (document_id)
        join profiles p on (p.channel, p.account, p.speaker_id) = (d.channel, d.account, m.speaker_id) order by 1"""
    assert project.ingest(query) == [("Mira Holt", ["mira"], False, False), ("kilnbot", [], True, True)]


def test_a_slack_thread_follows_changes_to_its_later_days(project):
    for name, content in SLACK.items():
        project.write(name, json.dumps(content))
    query = "select list(text order by position) from messages where thread_id = '1772442000.000100' group by path"
    assert project.ingest(query) == [(["@kilnbot when?", "Friday", "Thanks"],)]
    project.write("studio/2026-03-03.json", json.dumps([slack_post(DAY, "U2", "Monday", thread=0)]))
    assert project.ingest(query) == [(["@kilnbot when?", "Monday", "Thanks"],)]
    project.configure(corpora={"notes": {"exclude": ["studio/2026-03-09.json"]}})
    assert project.ingest(query) == [(["@kilnbot when?", "Monday"],)]


def test_slack_markup_apps_edits_and_notices(tmp_path):
    posts = [
        slack_post(0, "U1", "<!here> <https://example.org/a?b&amp;c|plan> &lt;@U1&gt; &amp;lt;"),
        slack_post(1, "U1", "joined", subtype="channel_join"),
        slack_post(2, "U1", "Frist"),
        slack_post(3, "U1", "", subtype="message_changed", message=slack_post(2, "U1", "First")),
        slack_post(4, "U1", "Oops"),
        slack_post(5, "U1", "", subtype="message_deleted", deleted_ts=slack_post(4, "", "")["ts"]),
        slack_post(6, None, "", bot_id="B1", username="ci", blocks=[{"type": "section", "text": {"text": "Green"}}]),
    ]
    assert spoken(tmp_path, "2026-03-02.json", json.dumps(posts)) == [
        ("U1", "@here plan (https://example.org/a?b&c) <@U1> &lt;"),
        ("U1", "First"),
        ("ci", "Green"),
    ]


def test_slack_applies_an_edit_or_a_deletion_that_is_logged_on_a_later_day(project):
    first = [slack_post(0, "U1", "The code is 4411"), slack_post(1, "U1", "Firing is on Monday")]
    later = [
        slack_post(2000, "U1", "", subtype="message_deleted", deleted_ts=first[0]["ts"]),
        slack_post(2001, "U1", "", subtype="message_changed", message=slack_post(1, "U1", "Firing is on Friday")),
    ]
    project.write("general/2026-03-02.json", json.dumps(first))
    assert len(project.ingest("select text from messages")) == 2
    project.write("general/2026-03-03.json", json.dumps(later))
    assert project.ingest("select text from messages") == [("Firing is on Friday",)]


@pytest.mark.parametrize(
    "stamp",
    [
        "3/14/26, 9:02\u202fpm - ",
        "\ufeff[3/14/26, 9:02:00\u202fPM] ",
        "14.03.26, 21:02 - ",
        "14/3/2026 9:02 p.\u00a0m. - ",
        "14-03-2026 21.02 - ",
        "14.3.2026 klo 21.02 - ",
        "14.03.26, 9:02 abends - ",
        "2026-03-14 21 h 02 - ",
        "[2026/3/14 晚上9:02:00] ",
        "2026. 3. 14. 오후 9:02 - ",
        "14.03.2026 ÖS 9:02 - ",
        "\u200f١٤\u200f/٣\u200f/٢٠٢٦، ٩:٠٢ م - ",
        "۱۴۰۴/۱۲/۲۳, ۲۱:۰۲ - ",
        "[14/3/69 21:02:00] ",
    ],
)
def test_whatsapp_in_any_locale(tmp_path, stamp):
    (message,) = messages(tmp_path, "a.txt", f"{stamp}Ana: hi")
    assert (message.speaker, message.text, message.sent_at) == ("Ana", "hi", datetime(2026, 3, 14, 21, 2, tzinfo=UTC))


def test_colour_codes_do_not_hide_a_whatsapp_message(project):
    project.write(
        "WhatsApp Chat with Ana.txt", "3/14/26, 9:02 pm - Ana: hi\n\x1b[32m3/14/26, 9:03 pm\x1b[0m - Ben: hello\n"
    )
    assert project.ingest("select speaker, text from messages order by position") == [("Ana", "hi"), ("Ben", "hello")]


def test_whatsapp_day_and_month_are_never_guessed(tmp_path):
    def months(*dates, **settings):
        chat = "".join(f"{date}/26, 12:05 am - Ana: hi\n" for date in dates)
        return [
            (message.sent_at.month, message.sent_at.hour) for message in messages(tmp_path, "a.txt", chat, **settings)
        ]

    assert months("3/2", "3/13") == [(3, 0), (3, 0)]
    assert months("9/2", "1/3") == [(2, 0), (3, 0)]
    assert months("3/2", date_order="day_first") == [(2, 0)]
    with pytest.raises(UnreadableError, match="date_order"):
        months("3/2", "3/4")


def test_whatsapp_notices_and_placeholders_are_not_speech(tmp_path):
    android = [
        'Mira changed the subject to "Plan: B"',
        "Mira: Note: gloves\n[14/03/26, 08:00] Ben: pasted",
        "Mira: <Medien ausgeschlossen>",
        "Mira: IMG-20260314-WA0001.jpg (Datei angehängt)\nThe kiln",
        "Mira: This message was deleted",
        "Mira: Six <This message was edited>",
    ]
    assert spoken(tmp_path, "a.txt", "".join(f"14/03/26, 09:00 - {line}\n" for line in android)) == [
        ("Mira", "Note: gloves\n[14/03/26, 08:00] Ben: pasted"),
        ("Mira", "The kiln"),
        ("Mira", "Six"),
    ]
    ios = "[14/03/26, 09:00:00] Studio: \u200eCifrado\n\u200e[14/03/26, 09:00:01] ~\u202fAna: \u200eimagen omitida\n"
    found = messages(tmp_path, "_chat.txt", ios)
    assert [(m.speaker, m.machine_reason) for m in found] == [(None, "service_notice"), ("Ana", "no_text")]


@pytest.mark.parametrize("line", ["[2026-03-14 09:00:00] INFO: started", "2026-03-14 09:00 - went to the gym"])
def test_a_log_or_a_diary_is_not_a_chat(tmp_path, line):
    reader = reader_for(read(tmp_path, "a.txt", line)[0])
    assert not reader or reader.format != "whatsapp"


def test_overlapping_chats_and_mailboxes_add_nothing_twice(project):
    lines = [f"14/03/26, 09:0{minute} - Ana: {text}\n" for minute, text in enumerate(["a", "b", "c"])]
    project.write("WhatsApp Chat with Ana.txt", lines[0] + lines[1] * 2)
    project.write("WhatsApp Chat with Ana (1).txt", lines[1] * 2 + lines[2])
    project.write("WhatsApp Chat with Studio.txt", lines[0])
    reply = email(2, "Tomas", "Reply", "In-Reply-To: <1@example.org>")
    project.write("a.mbox", mbox(email(1, "Mira", "", subject="Mail"), reply))
    project.write("b.eml", reply)
    project.write("call.vtt", SAMPLES["call.vtt"])
    project.write("call.srt", SAMPLES["call.srt"])
    assert project.ingest("select channel, count(*) from messages group by 1 order by 1") == [
        ("email", 2),
        ("meeting", 2),
        ("whatsapp", 5),
    ]


def test_a_telegram_account(tmp_path):
    rich = {"blocks": [{"type": "heading", "text": {"text": "Plan"}}, {"items": [{"text": {"text": "Fire"}}]}]}
    group = [
        {"id": 1, "type": "service", "action": "create_group"},
        telegram_says(2, "Mira", 7, ["At ", {"type": "bold", "text": "cone 6"}, "."]),
        telegram_says(3, None, 8, None, rich_message=rich),
        {"id": 4, "type": "unsupported"},
    ]
    chats = [
        {"type": "verification_codes", "id": 1, "messages": [telegram_says(1, "Telegram", 1, "Code 123")]},
        {"type": "bot_chat", "id": 9, "messages": [telegram_says(5, "Helper", 9, "Hello")]},
    ]
    left = [{"messages": group, "type": "private_group", "id": 5}]
    export = json.dumps(
        {"personal_information": {"user_id": 7}, "chats": {"list": chats}, "left_chats": {"list": left}}
    )
    source, documents = read(tmp_path, "result.json", export)
    assert [(d.part, d.scope) for d in documents] == [("9", "private"), ("5", "shared")]
    assert [(m.role, m.speaker_id, m.is_owner, m.text) for d in documents for m in d.entries] == [
        ("assistant", "9", None, "Hello"),
        ("user", "7", True, "At cone 6."),
        ("user", "8", False, "Plan\nFire"),
    ]
    assert (source.notice[0], documents[1].left_out) == ("login_codes", {"service_notice": 1, "unknown_entry": 1})


def captions(*texts):
    cues = (f"cue-{n}\n00:00:0{n}.000 --> 00:00:0{n}.900 align:start\n{text}\n\n" for n, text in enumerate(texts))
    return "WEBVTT\nKind: captions\n\nNOTE a remark\nover two lines\n\n" + "".join(cues)


def test_captions_are_joined_into_turns(tmp_path):
    name = "GMT20260302-090000_Recording.transcript.vtt"
    zoom = captions("Mira Holt: We move the", "Mira Holt: firing &amp; glazing.", "Tomas: One", "thing: <i>gloves</i>.")
    assert spoken(tmp_path, name, zoom) == [
        ("Mira Holt", "We move the firing & glazing."),
        ("Tomas", "One thing: gloves."),
    ]
    assert messages(tmp_path, name, zoom)[1].sent_at == datetime(2026, 3, 2, 9, 0, 2, tzinfo=UTC)
    assert read(tmp_path, name, zoom)[0].notice is None
    lecture = captions("Welcome.", "Remember: clay shrinks.", "2")
    assert spoken(tmp_path, "a.vtt", lecture) == [("user", "Welcome. Remember: clay shrinks. 2")]


@pytest.mark.parametrize(
    ("body", "kept"),
    [
        ("Yes.\n\nOn Mon, 2 Mar 2026 at 09:00, Mira <\nmira@example.org> wrote:\n\n> Friday?", "Yes."),
        ("Am 02.03.26 um 09:00 schrieb Mira:\n> Friday?\nYes.\n> Cone?\nSix.\n-- \nTomas", "Yes.\n\nSix."),
        ("Yes.\n\n________________________________\nFrom: Mira\nSent: Monday\nTo: Tomas\n\nFriday?", "Yes."),
        ("Yes.\n-----Original Message-----\nFriday?", "Yes."),
        ("Yes.\n\nOn 2 March 2026, Mira wrote:\nFriday?", "Yes."),
        ("On Monday I wrote:\nthe plan.\nFrom: the shop", "On Monday I wrote:\nthe plan.\nFrom: the shop"),
    ],
)
def test_quoted_replies_are_removed(tmp_path, body, kept):
    assert spoken(tmp_path, "a.eml", email(1, "Tomas", body, subject="Re: Glaze")) == [("Tomas", kept)]


def test_a_forwarded_message_stays(tmp_path):
    (message,) = messages(
        tmp_path, "a.eml", email(1, "Mira", "From: Shop\nSent: Monday\n\nShipped.", subject="Fwd: Order")
    )
    assert message.text == "Fwd: Order\n\nFrom: Shop\nSent: Monday\n\nShipped."


def test_mime_parts_and_character_sets(tmp_path):
    page = base64.b64encode("<style>p{}</style><p>Да,<br>a &lt; b</p><blockquote>Old</blockquote>".encode("koi8-r"))
    body = (
        f"--x\nContent-Type: text/html; charset=koi8-r\nContent-Transfer-Encoding: base64\n\n{page.decode()}\n"
        "--x\nContent-Type: text/plain\nContent-Disposition: attachment\n\nhidden\n--x--"
    )
    mail = email(1, "Zoe", body, 'Content-Type: multipart/mixed; boundary="x"', subject="=?utf-8?q?Caf=C3=A9?= plan")
    _, (document,) = read(tmp_path, "a.eml", mail.replace("Zoe <", "=?iso-8859-1?q?Zo=EB?= <"))
    (message,) = document.entries
    assert (message.speaker, message.speaker_id, message.text) == ("Zoë", "zoe@example.org", "Café plan\n\nДа,\na < b")
    assert (message.sent_at, document.left_out) == (datetime(2026, 3, 2, 9, 1, tzinfo=UTC), {"attachment": 1})


def test_an_mbox_is_grouped_into_threads(tmp_path):
    mails = mbox(
        email(3, "Mira", "Third", "In-Reply-To: <2@example.org>"),
        email(4, "Ben", ">From here on\n\nFrom the shop", subject=""),
        email(2, "Tomas", "Second", "References: <1@example.org>"),
        email(1, "Mira", "First"),
        email(5, "Spammer", "Buy", "X-Gmail-Labels: Spam,Unread"),
    )
    source, documents = read(tmp_path, "Inbox", mails)
    assert [(d.conversation_id, [m.text for m in d.entries]) for d in documents] == [
        ("1@example.org", ["Glaze\n\nFirst", "Second", "Third"]),
        ("4@example.org", ["From here on\n\nFrom the shop"]),
    ]
    assert source.notice[0] == "spam_or_trash"
