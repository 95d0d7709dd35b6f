"""A relay on Windows, with SQLite and a certificate of its own."""

import socket
import struct
from contextlib import suppress

import httpx

from tests.install.machines import newcomer, succeed
from tests.support.processes import free_port, wait_for
from tests.support.team import http
from tests.support.tmux import Window
from tests.windows.marks import UNDER_WINE

pytestmark = UNDER_WINE

HOME = {"BRIGADE_HOME": r"C:\relay é home"}


def answers(port):
    try:
        return http().get(f"https://127.0.0.1:{port}/healthz").is_success
    except httpx.TransportError:
        return False


def wait_to_show(window, words):
    def is_settled():
        shown = window.words()
        return words in shown or "Pane is dead" in shown

    with suppress(AssertionError):
        wait_for(is_settled, 300, every=0.2)
    assert words in window.words(), window.screen


def serve(wine, port, closing):
    """Start the relay in a console."""
    flags = ["--admin", "ada", "--port", port, "--tls", "self-signed"]
    command = ["wine", wine.brigade, "serve", *flags]
    window = closing(Window(command, env=wine.env | HOME, cwd=wine.profile))
    wait_to_show(window, '"started"')
    return window


def reset_connections(port):
    for _ in range(20):
        with socket.create_connection(("127.0.0.1", port)) as connection:
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


def test_a_relay_serves_linux_stops_at_ctrl_c_and_keeps_its_mail(zoe, acme, closing):
    port = free_port()
    console = serve(zoe, port, closing)
    wait_to_show(console, "Do step 1 now?")
    console.press("n\r")
    reset_connections(port)
    wait_for(lambda: answers(port), 60)
    assert "A relay is running on" in zoe.run(zoe.brigade, "serve", env=HOME).stderr
    assert (zoe.drive / "relay é home" / "relay.db").stat().st_mode & 0o007 == 0

    lin = newcomer(acme, "lin")
    succeed(lin.env, "sh", "-c", zoe.json("invite", "lin", env=HOME)["command"])
    zoe.ok(zoe.brigade, "send", "@lin", "Привет from Windows", env=HOME)
    zoe.ok(zoe.brigade, "backup", r"C:\relay é home\copy.db", env=HOME)

    console.press("\x03")
    wait_to_show(console, '"stopped"')
    wait_to_show(console, "Pane is dead (status 0")
    (zoe.drive / "relay é home" / "relay.db").rename(zoe.drive / "lost.db")
    zoe.ok(zoe.brigade, "restore", r"C:\relay é home\copy.db", env=HOME)
    serve(zoe, port, closing)
    assert "Привет from Windows" in lin.ok("inbox")


def test_a_whole_invite_can_be_pasted_into_a_console(zoe, acme, closing):
    message = acme.alice.json("invite", "vic")["message"]
    env = zoe.env | {"BRIGADE_HOME": r"C:\vic"}
    console = closing(Window(["wine", zoe.brigade, "join"], env=env, cwd=zoe.profile))
    wait_to_show(console, "Ctrl-Z and Enter gives up")
    console.press(message.replace("\n", "\r") + "\r")
    wait_to_show(console, "as vic (member)")
