"""What the commands show a person: obstacles, mail meant for them, long messages and activity."""

import signal

from tests.support.processes import wait_for
from tests.support.team import bodies

IN_AGENT = {"CLAUDECODE": "1"}


def test_sessions_send_and_ask_say_why_a_session_is_blocked(shared, cli):
    session = shared.alice.api.add("blocked").session(blocked="approval")
    why = "waiting for its user's approval"
    assert why in cli.ok(shared.alice, "sessions")
    assert why in cli.ok(shared.alice, "send", session.id, "hello")
    done = cli.run(shared.alice, "ask", session.id, "well?", "--timeout", "1h")
    assert (done.returncode, done.stdout) == (3, "")
    assert why in done.stderr


def test_a_waiting_ask_ends_when_its_recipient_runs_out_of_quota(shared):
    session = shared.alice.api.add("spender").session()
    ask = shared.alice.spawn("ask", session.id, "well?", "--timeout", "1h", "--json")
    wait_for(session.inbox)
    session.report(blocked="quota")
    assert "out of quota" in ask.communicate(timeout=60)[0]
    assert ask.returncode == 3


def test_mail_for_a_person_is_shown_and_delivered_only_outside_a_coding_agent(shared, cli):
    bob = shared.member("bob")
    session = bob.api.session()
    sent = cli.json(shared.alice, "send", "@bob", "Lunch?", "--for-person")
    assert session.inbox() == []
    for command in (["inbox"], ["inbox", "--json"], ["history"], ["history", "--json"]):
        assert "Lunch?" not in cli.ok(bob, *command, env=IN_AGENT)
    assert "Lunch?" in cli.ok(bob, "inbox", "--peek")
    assert shared.alice.api.status(sent["message_id"]) == "accepted"

    assert "for you in person\n  | Lunch?" in cli.ok(bob, "inbox")
    assert "in person, bob: delivered" in cli.ok(shared.alice, "history", sent["message_id"])


def test_an_ask_inside_a_coding_agent_leaves_a_reply_that_is_for_the_person(shared, cli):
    asker = shared.member("asker")
    asker.env.update(IN_AGENT)
    session = shared.alice.api.add("answerer").session()
    ask = asker.spawn("ask", session.id, "well?")
    (question,) = wait_for(session.inbox)
    session.send(None, "private", reply_to=question["message_id"], for_person=True)
    session.send(None, "public", reply_to=question["message_id"])
    assert ask.communicate(timeout=60)[0] == "public\n"
    assert bodies(cli.json(asker, "inbox", env={"CLAUDECODE": ""})) == ["private"]


def test_held_mail_and_the_inbox_are_read_to_their_last_page(shared, cli):
    carol = shared.member("carol")
    sender = shared.alice.api.add("verbose").session()
    texts = [f"{number} " + "x" * 3000 for number in range(5)]
    cli.ok(carol, "inbound", "hold")
    for text in texts:
        sender.send("@carol", text)
    assert carol.api("GET", "/v1/held")["left"] > 0
    assert bodies(cli.json(carol, "inbox", "--held")) == texts
    assert "5 held" in cli.ok(carol, "inbox")
    cli.ok(carol, "release")
    assert bodies(cli.json(carol, "inbox")) == texts
    assert cli.ok(carol, "inbox") == "No mail.\n"


def test_history_folds_long_messages_and_says_how_to_see_them_whole(shared, cli):
    dave = shared.member("dave")
    many_lines = "".join(f"line {number}\n" for number in range(1, 31))
    one_long_line = "word " * 400 + "END"
    short = "one\ntwo\n"
    ids = [
        cli.json(dave, "send", "@alice", text)["message_id"]
        for text in (many_lines, one_long_line, short)
    ]
    folded = cli.ok(dave, "history")
    assert f"| line 8\n  (175 more characters: `brigade history {ids[0]}` shows them)" in folded
    assert "END" not in folded
    assert folded.endswith("  | one\n  | two\n")
    assert "line 30" in cli.ok(dave, "history", ids[0])
    assert one_long_line in cli.ok(dave, "history", "--full")
    assert bodies(cli.json(dave, "history")) == [many_lines, one_long_line, short]


def test_watch_inside_a_coding_agent_shows_a_messages_text_once_it_is_handed_over(shared):
    erin = shared.member("erin")
    erin.env.update(IN_AGENT)
    session = erin.api.session()
    sent = shared.alice.api.session().send(session, "the text")
    watch = erin.spawn("watch")

    def read_up_to(words):
        text = ""
        while words not in text:
            line = watch.stdout.readline()
            assert line, text
            text += line
        return text

    assert "the text" not in read_up_to("not handed over yet")
    session.ack(sent["message_id"])
    assert "erin: delivered" in read_up_to("  | the text\n")
    watch.send_signal(signal.SIGINT)
    assert watch.wait(30) == 130


def test_an_admin_sees_counts_and_stuck_mail_without_its_text(shared, cli):
    frank = shared.member("frank")
    shared.member("absent")
    sent = cli.json(frank, "send", "@absent", "confidential", "--summary", "confidential")

    def report_with_the_message():
        text = cli.ok(shared.alice, "activity")
        return text if sent["message_id"] in text else None

    text = wait_for(report_with_the_message, every=0.3)
    assert "no session online" in text
    assert "confidential" not in text
    members = cli.json(shared.alice, "activity", "--since", "1h")["members"]
    counts = {each["member"]: (each["sent"], each["received"]) for each in members}
    assert counts["frank"] == (1, 0)
    assert counts["absent"] == (0, 1)
    assert "unauthorized" in cli.fails(frank, "activity")
