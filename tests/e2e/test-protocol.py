"""The control socket, as other programs use and misuse it."""

import json
import random
import socket
import stat

import harness
from harness import until

STATUS = b'{"jsonrpc": "2.0", "id": 7, "method": "status"}'


class Protocol(harness.Test):
    def setUp(self):
        super().setUp()
        self.start()
        self.client = self.connect()

    def answer_to(self, line):
        self.client.socket.sendall(line + b"\n")
        return self.client.receive()

    def assert_unharmed(self):
        self.assertTrue(self.answer_to(STATUS)["result"]["healthy"])

    def test_only_the_owner_and_the_group_may_connect(self):
        self.assertEqual(stat.S_IMODE(self.socket.stat().st_mode), 0o660)

    def test_a_result_is_what_json_prints(self):
        answer = self.client.call("commit", note="a note")
        printed = self.ask("wait", "commit:1")
        self.assertEqual(answer, {"jsonrpc": "2.0", "id": 1, "result": printed})

    def test_an_error_code_is_the_exit_status(self):
        self.camera.hang()
        self.assertEqual(self.client.call("snap", timeout_ms=20)["error"]["code"], 4)
        self.assertEqual(self.client.call("cancel", tasks=["main"])["error"]["code"], 1)

    def test_malformed_messages_get_errors(self):
        def request(**fields):
            return json.dumps({"jsonrpc": "2.0", "id": 1, **fields}).encode()

        for line, code in [
            (b"status", -32700),
            (b'{"jsonrpc": "2.0", "id": 1', -32700),
            (b'"\xff\xfe"', -32700),
            (b"\0\0\0", -32700),
            (b"[" * 60000, -32700),
            (b"[" + b"{}," * 20000 + b"{}]", -32700),
            (b"42", -32600),
            (b"[]", -32600),
            (b"{}", -32600),
            (request(jsonrpc="1.0", method="status"), -32600),
            (request(method=3), -32600),
            (request(method="dance"), -32601),
            (request(method="snap", params=["note"]), -32602),
            (request(method="snap", params={"note": 3}), -32602),
            (request(method="snap", params={"timeout_ms": -1}), -32602),
            (request(method="snap", params={"colour": "red"}), -32602),
            (request(method="cancel"), -32602),
            (request(method="cancel", params={"tasks": "snapshot"}), -32602),
            (request(method="snap", params={"note": "n" * 1025}), 1),
        ]:
            with self.subTest(line=line[:80]):
                error = self.answer_to(line)["error"]
                self.assertEqual(error["code"], code)
                self.assertTrue(error["message"])
        self.assert_unharmed()
        self.assertEqual(self.stored(), {})

    def test_mangled_messages_harm_nothing(self):
        chance = random.Random(1)
        for _ in range(300):
            line = bytearray(STATUS)
            for _ in range(chance.randrange(1, 4)):
                line[chance.randrange(len(line))] = chance.choice(b'{}[]":,\\\0\xff0e-')
            self.client.socket.sendall(line + b"\n")
            self.client.send("tasks")
            while "tasks" not in self.client.receive().get("result", {}):
                pass
        self.assert_unharmed()

    def test_a_message_may_have_64_kib(self):
        self.assertIn("result", self.answer_to(STATUS.ljust(65536)))
        self.assertIn("64 KiB", self.answer_to(STATUS.ljust(65537))["error"]["message"])
        self.assert_unharmed()

    def test_an_oversized_message_is_refused_before_it_ends(self):
        self.client.socket.sendall(b"x" * 70000)
        self.assertEqual(self.client.receive()["error"]["code"], -32600)
        self.client.socket.sendall(b"x" * 5_000_000 + b"\n")
        self.assert_unharmed()

    def test_a_client_that_only_ends_its_input_gets_its_answers(self):
        self.camera.hang()
        self.client.send("snap")
        self.client.socket.sendall(STATUS)
        self.client.socket.shutdown(socket.SHUT_WR)
        until(lambda: self.camera.held)
        self.assertIn("snap:1", self.tasks())

        self.camera.resume()
        self.assertEqual(self.client.receive()["result"]["id"], 1)
        self.assertEqual(self.client.receive()["id"], 7)
        self.assertIsNone(self.client.receive())

    def test_a_notification_is_carried_out_without_an_answer(self):
        self.client.socket.sendall(b'{"jsonrpc": "2.0", "method": "snap"}\n')
        self.assertEqual(self.answer_to(STATUS)["result"]["store"]["pictures"], 1)

    def test_a_batch_is_answered_as_one(self):
        answers = self.answer_to(b"[" + STATUS + b", 3]")
        self.assertEqual([answer["id"] for answer in answers], [7, None])

    def test_a_batch_of_notifications_has_no_answer(self):
        self.client.socket.sendall(b'[{"jsonrpc": "2.0", "method": "snap"}]\n')
        self.assertEqual(self.answer_to(STATUS)["result"]["store"]["pictures"], 1)

    def test_a_batch_stops_when_its_answers_are_large(self):
        self.client.call("snap", note="\1" * 1024)
        batch = [{"jsonrpc": "2.0", "id": number, "method": "list"} for number in range(64)]
        batch[-1]["method"] = "snap"
        answers = self.answer_to(json.dumps(batch).encode())
        self.assertEqual([answer["id"] for answer in answers], list(range(64)))
        self.assertIn("result", answers[9])
        self.assertIn("not carried out", answers[-1]["error"]["message"])
        self.assertEqual(self.stored_ids(), [1])

    def test_a_client_that_does_not_read_holds_up_no_other(self):
        self.client.socket.sendall((STATUS + b"\n") * 1500)
        until(lambda: self.tasks()["client:1"]["waiting_on"] == "the client to read")
        self.camctl("snap")

    def test_the_65th_client_may_only_ask_what_is_wrong_and_end_it(self):
        watchers = [self.client, *(self.connect() for _ in range(63))]
        for watcher in watchers:
            watcher.call("watch")
        self.assertIn("64 clients", self.camctl("snap", status=1).stderr)
        watchers[0].close()
        self.camctl("snap")

        self.connect().call("watch")
        for _ in range(20):  # more than there are extra places, and none of them leaves
            self.connect().send("flush", retry=True)
        for command in (["status"], ["tasks"], ["cancel", "snapshot"], ["reload"], ["shutdown"]):
            self.camctl(*command)
        self.assert_ends(0)

    def test_a_note_stays_text(self):
        note = "Ünï \"quoted\" '); DROP TABLE pictures; -- %s\n\x1b[2J"
        self.assertEqual(self.client.call("commit", note=note)["result"]["note"], note)
        self.assertNotIn("\x1b", self.camctl("status").stdout + self.log)
        self.stop()
        self.start()
        self.assertEqual(self.ask("wait", "commit:1")["note"], note)


if __name__ == "__main__":
    harness.main()
