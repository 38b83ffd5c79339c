import json
from base64 import b64decode, b64encode
from dataclasses import replace

import pytest
from recordings import call, chat_request, model, reading, recording, step, user

from playhead import dialects
from playhead.journal.recordings import read_recording, write_recording
from playhead.model.errors import PlayheadError
from playhead.model.http import Body, Request, Response
from playhead.model.runs import Printed
from playhead.model.steps import Exchange, Invocation
from playhead.redact.runs import for_export, redact, redact_together
from playhead.redact.text import Redactor
from playhead.replay.compare import first_difference
from playhead.workspace.settings import Settings, load_settings

OWN = Settings({"redact": {"patterns": [r"EMP-\d{6}"], "fields": ["ssn", "address"]}})
E1, E2, F1 = "[REDACTED-email-1]", "[REDACTED-email-2]", "[REDACTED-field-1]"


def value_of(value, settings=OWN):
    made = recording("r1", call("look", {}, value))
    return redact(made, settings).recording.steps[0].detail.value


@pytest.mark.parametrize(
    ("around", "value", "kind"),
    [
        ("Mail <{}>.", "o'neil+shop@mail.example.co.uk", "email"),
        ("to {}.", "josé@example.com", "email"),
        ("邮箱是{}。", "li@example.cn", "email"),
        (r"repr('a\n{}')", "bob@example.com", "email"),
        ("https://x.test/?q=to%20{}&p=1", "bob%40example.com", "email"),
        ("404 for https://x.test/u/{}/x", "%2B44%2020%207946%200958", "phone"),
        ('{{"token": "{}"}}', "9f8e7d6c5b4a39281706", "key"),
        ("Call {}.", "+1 (415) 555-0123", "phone"),
        ("Call {}, please", "415.555.0123", "phone"),
        ("[{}]", "415-555-0123", "phone"),
        ("Ring {}", "+44 20 7946 0958", "phone"),
        ("Ring {}", "020 7946 0958", "phone"),
        ("au {}.", "06 12 34 56 78", "phone"),
        ("phone: {}", "4155550123", "phone"),
        ("Card {} 12/29", "4111 1111 1111 1111", "card"),
        ("amex={}", "378282246310005", "card"),
        ('File "{}/app/x.py"', "/home/maria.k", "home"),
        ("file://{}/a", "/Users/maria", "home"),
        (r"{}\Desktop", r"C:\Users\maria", "home"),
        ("key {}", "sk-" + "proj-a1B2c3D4e5F6g7H8i9J0", "key"),
        ("{}\n", "ghp_" + "a1B2" * 9, "key"),
        ("id {}", "AKIA" + "A1B2C3D4E5F6G7H8", "key"),
        ("curl -H 'Authorization: Bearer {}'", "a1b2c3d4e5f6", "key"),
        ("postgres://app:{}@db/shop", "hunter2!", "key"),
        ("export DB_PASSWORD={}\n", "swordfish", "key"),
        ("{{'api_key': '{}'}}", "zzzzyyyy", "key"),
        (
            "a\n{}\nb",
            "-----BEGIN RSA PRIVATE" + " KEY-----\nMII+/x\n-----END RSA PRIVATE KEY-----",
            "key",
        ),
        ("staff {}", "EMP-004211", "pattern"),
        ("Customer(SSN='{}')", "078 05 1120", "field"),
        ('Result: {{"address": "{}"}}', r"1 Rue Andr\u00e9", "field"),
    ],
)
def test_a_value_is_replaced_and_its_placeholder_matches_it(around, value, kind):
    redacted = value_of(around.format(value))

    assert redacted == around.format(f"[REDACTED-{kind}-1]")
    assert first_difference(redacted, around.format(value)) is None


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-01 14:30:00+0100, 2026-03-01T14:30:00.123456Z, 01-02-2026",
        "v1.22.333 on 192.168.100.200, pi is 3.4111111111111111, 100 200 3000",
        "order 4111111111111112 at 1766666666000000, 550e8400-e29b-41d4-a716-446655440000",
        "pip install sk-learn-extras-for-all; logo@2x.png; react@18.2.0; @app.route",
        "def f(password: str, api_key=api_key): token = os.environ['API_TOKEN']",
        "https://example.com/home/index and Basic understanding of the task-1234567890abcdefgh",
        '{"max_tokens": 1024, "next_page_token": "abc123def456", "api_key": "[REDACTED]"}',
        '{"properties": {"address": {"description": "Where to", "type": "string"}}}',
    ],
)
def test_honest_text_is_left_as_it_is(text):
    assert value_of(text) == text


def test_a_value_has_one_placeholder_everywhere_and_is_counted_once():
    link = Request(method="GET", url="https://x.test/u?to=bob%40example.com", body=Body())
    made = recording(
        "r1",
        model([user("I am bob@example.com")], "Copying ann@example.com and bob@example.com"),
        step("http", "GET x.test/u", Exchange(asked=link)),
        stdout="bob@example.com\n",
    )

    done = redact(made, Settings())

    first, second = (each.detail for each in done.recording.steps)
    assert done.replaced == {"email": 2}
    assert dialects.read_prompt(first.asked).messages[0].text == f"I am {E1}"
    assert dialects.read_reply("openai_chat", first.response).text == f"Copying {E2} and {E1}"
    assert (second.asked.url, done.recording.stdout) == (f"https://x.test/u?to={E1}", f"{E1}\n")


def test_a_placeholder_says_nothing_of_its_value():
    assert value_of("ann@example.com") == value_of("someone.else@example.org") == E1


def test_a_fields_value_is_also_hidden_where_it_stood_earlier_with_no_name():
    found = {"address": {"lines": [{"street": "12 Elm Row"}, {"zip": 94110}]}, "items": 3}
    made = recording("r1", model([user("Send it to 12 Elm Row.")]), call("look", {}, found))

    asked, looked = (each.detail for each in redact(made, OWN).recording.steps)

    assert dialects.read_prompt(asked.asked).messages[0].text == f"Send it to {F1}."
    lines = [{"street": F1}, {"zip": "[REDACTED-field-2]"}]
    assert looked.value == {"address": {"lines": lines}, "items": 3}
    assert first_difference(looked.value, found) is None


def test_json_in_text_keeps_its_layout_so_that_the_program_writes_the_same():
    record = {"to": "a\nbob@example.com", "ssn": 78051120, "note": "café"}

    for options in ({}, {"indent": 2}, {"ensure_ascii": False, "separators": (",", ":")}):
        text = json.dumps(record, **options)
        assert value_of(text) == json.dumps(value_of(record), **options)
        assert first_difference(value_of(text), text) is None


def test_bytes_are_opened_and_a_type_that_cannot_hold_a_placeholder_becomes_text():
    stored = {
        "file": {"$": "bytes", "value": b64encode(b"\xff bob@example.com").decode()},
        "ssn": {"$": "decimal", "type": "decimal:Decimal", "value": "78051120"},
    }

    done = value_of(stored)

    assert (b64decode(done["file"]["value"]), done["ssn"]) == (b"\xff " + E1.encode(), F1)
    assert first_difference(done, stored) is None


def test_output_that_was_written_a_byte_at_a_time_is_redacted():
    writes = [Printed(scope=None, data=bytes([b])) for b in "→ josé@example.com!".encode()]

    done = redact(replace(recording("r1"), printed=tuple(writes)), Settings())

    assert done.recording.stdout == f"→ {E1}!"


def test_log_probabilities_do_not_spell_the_value_again():
    tokens = [{"token": each, "bytes": list(each.encode())} for each in ("bob", "@example.com")]
    choice = {"message": {"content": "bob@example.com"}, "logprobs": {"content": tokens}}
    response = Response(body=Body(json.dumps({"choices": [choice]}).encode()))
    made = recording("r1", step("model", "", Exchange(asked=chat_request([]), response=response)))

    body = redact(made, Settings()).recording.steps[0].detail.response.body.read()

    assert json.loads(body) == {"choices": [{"message": {"content": E1}, "logprobs": None}]}


def test_a_new_value_never_takes_a_placeholder_that_is_in_use():
    parent = recording("r1", call("look", {}, "ann@example.com"))
    fork = recording("r2", call("look", {}, ["ann@example.com", E1]))

    (parent, fork), replaced = redact_together([parent, fork], Settings())

    assert (parent.steps[0].detail.value, fork.steps[0].detail.value) == (E2, [E2, E1])
    assert replaced == {"email": 1}


def test_a_history_is_searched_once_however_often_it_was_resent(monkeypatch):
    pages = [f"Page {n} is by writer{n}@example.com. " + "Words. " * 100 for n in range(60)]
    made = read_recording("r1", [write_recording(reading("r1", pages))])
    searched, search = [], Redactor.json_edits
    monkeypatch.setattr(
        Redactor, "json_edits", lambda *given: searched.append(len(given[1])) or search(*given)
    )

    last = redact(made, Settings()).recording.steps[-2].detail.asked

    assert sum(searched) < 2 * last.body.size
    assert sum(len(piece) for piece in last.body.pieces if isinstance(piece, bytes)) < 2000
    texts = [m.text for m in dialects.read_prompt(last).messages if m.role == "tool"]
    assert texts == [
        page.replace(f"writer{n}@example.com", f"[REDACTED-email-{n + 1}]")
        for n, page in enumerate(pages[:-1])
    ]


def test_a_tools_definition_of_a_field_is_no_value_of_it():
    definition = {"properties": {"ssn": {"type": "string", "description": "Nine digits"}}}

    assert value_of(definition) == definition


def test_a_kind_can_be_kept():
    settings = Settings({"redact": {"keep": ["phone"]}})

    assert value_of("415-555-0123 bob@example.com", settings) == f"415-555-0123 {E1}"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('patterns = ["("]', "not a regular expression"),
        ('keep = ["emails"]', "no kind of value"),
        ('field = ["ssn"]', "patterns, fields, public, keep, at_recording"),
        ('fields = "ssn"', "list of strings"),
    ],
)
def test_a_mistake_in_the_rules_is_refused_and_not_passed_over(tmp_path, line, cause):
    (tmp_path / "playhead.toml").write_text(f"[redact]\n{line}\n")

    with pytest.raises(PlayheadError, match=cause):
        load_settings(str(tmp_path))


@pytest.mark.parametrize(
    ("recorded", "now", "same"),
    [
        ([E1, f"to {E1}"], ["a@x.org", "to a@x.org"], True),
        ([E1, f"to {E1}"], ["a@x.org", f"to {E1}"], True),
        ([E1, f"/u/{E1}"], ["a@x.org", "/u/a%40x.org"], True),
        ({E1: 1}, {"a@x.org": 1}, True),
        ([E1, f"to {E1}"], ["a@x.org", "to b@x.org"], False),
        ([E1, E2], ["a@x.org", "a@x.org"], False),
        (E1, E2, False),
        (f"Mail {E1}", "Mail a@x.org and delete it all", False),
        (f"Mail {E1}", "Mail ", False),
        ("key [REDACTED]", "key abc123", True),
        ("key abc123", "key [REDACTED]", True),
        (f"Got {{'ssn': {F1}}}", f"Got {{'ssn': '{F1}'}}", True),
    ],
)
def test_a_placeholder_matches_one_value_and_nothing_beside_it(recorded, now, same):
    assert (first_difference(recorded, now) is None) == same


@pytest.mark.parametrize(
    ("around", "value", "label"),
    [
        ("use {} now", "dop_v1_" + "3f9a0c7e51d2b846" * 4, "key"),
        ("use {} now", "q7ZkP2xVb9LmT4cR8wYh3NdF", "key"),
        ("SERPAPI_KEY={}\n", "9f8e7d6c5b4a39281706", "key"),
        ("smtp:\n  password: {}\n", "swordfish", "key"),
        ('{{"pwd": "{}"}}', "Summer24", "key"),
        ('[{{"name": "DB_PASS", "value": "{}"}}]', "Summer24", "key"),
        ("My password is {}.", "Summer24", "key"),
        ("<password>{}</password>", "swordfish", "key"),
        ("redis-cli -h cache -a {} ping", "Summer24", "key"),
        ("get(url, auth=('ann', '{}'))", "Summer24", "key"),
        ("\x1b[32mpassword\x1b[0m=\x1b[1m{}\x1b[0m", "Summer24", "key"),
        ("password: >-\n  {}\n", "Summer24", "key"),
        ("Das Passwort lautet {}.", "Summer24", "key"),
        ("contraseña: {}", "Summer24", "key"),
        ("postgres://app:{}@db/shop", "Sum@mer24", "key"),
        ("root:{}:19000", "$6$salt$" + "ab./" * 8, "key"),
        ("Your one-time password is {}.", "482913", "key"),
        ("iban {}.", "de89 3704 0044 0532 0130 00", "field"),
        ("my social is {}.", "536 22 8147", "field"),
        ("Pay with {}.", "\xa0".join(["4111", *["1111"] * 3]), "card"),
        ("sshpass -p {} ssh x.test", "Summer24", "key"),
        ("user,password\nann,{}\n", "Summer24", "key"),
        ("[('user', 'password'), ('ann', '{}')]", "Summer24", "key"),
        ('{{"columns": ["id", "password"], "rows": [[1, "{}"]]}}', "Summer24", "key"),
        ("https://hooks.x.test/services/T1/{}", "q7ZkP2xVb9LmT4cR", "key"),
        ("&quot;password&quot;: &quot;{}&quot;", "swordfish", "key"),
        ("<a>{}</a>", "ann&#64;corp.example", "email"),
        ("pay {} BY FRIDAY", "DE89 3704 0044 0532 0130 00", "field"),
        ("is {}.", "JK 20 72 18 C", "field"),
        ("is {}.", "078-05-1120", "field"),
        ("is {}.", "390.533.447-05", "field"),
        ("Passport no. {} expires", "X1234567", "field"),
        ('{{"cvv": "{}"}}', "737", "card"),
    ],
)
@pytest.mark.parametrize("before", ["", "Some words.\n" * 400], ids=["alone", "in a long text"])
def test_a_value_is_found_by_its_format_or_by_what_is_around_it(before, around, value, label):
    around = before + around
    redacted = value_of(around.format(value), Settings())

    assert redacted == around.format(f"[REDACTED-{label}-1]")
    assert first_difference(redacted, around.format(value)) is None


@pytest.mark.parametrize(
    "text",
    [
        "commit 3f9a0c7e51d2b8463f9a0c7e51d2b8463f9a0c7e by AbstractSingletonProxyFactoryBean2",
        "call_q7ZkP2xVb9LmT4cR8wYh3NdF read https://docs.test/d/q7ZkP2xVb9LmT4cR8wYh3NdF/edit",
        '{"signature": "q7ZkP2xVb9LmT4cR8wYh3NdF", "pass": "true", "pwd": "/srv", "key": "name"}',
        "The password is wrong. Reset your password within 24h.\n    password: str\n",
        "DE00370400440532013000 and 390.533.447-06 have wrong check digits",
    ],
)
def test_what_only_resembles_a_secret_is_left(text):
    assert value_of(text, Settings()) == text


def test_digits_in_a_uuid_are_no_phone_or_card_but_those_beside_it_are():
    uuids = "da544c5c-0152-4256-9993-d6e9a261dca5 41111111-1111-1111-a993-d6e9a261dca5"

    assert value_of(f"{uuids} 0161-4256-9993", Settings()) == f"{uuids} [REDACTED-phone-1]"


def test_a_random_token_that_the_run_uses_as_an_id_is_left_everywhere():
    token = "q7ZkP2xVb9LmT4cR8wYh3NdF"
    made = recording("r1", call("find", {}, f"It is {token}."), call("get", {"fileId": token}, ""))

    assert redact(made, Settings()).replaced == {}


def test_a_short_password_that_was_typed_is_hidden_wherever_it_went():
    typed = Invocation(asked={"prompt": "PIN: "}, value="4821")
    made = recording("r1", step("input", "input", typed), call("pay", {"code": "4821"}, "ok"))

    typed, paid = (each.detail for each in redact(made, Settings()).recording.steps)

    assert typed.value == paid.asked["code"] == "[REDACTED-key-1]"


def test_real_calls_keep_the_ids_and_signatures_that_their_providers_want_back(shared_data):
    found = set()
    for path in sorted((shared_data / "wire").glob("*.jsonl")):
        redactor = for_export(Settings({"redact": {"keep": ["email", "phone", "home"]}}))
        for line in path.read_text().split("\n")[:-1]:
            redactor.text(json.dumps(json.loads(line)["request_body"]))
        found |= redactor.placeholders.keys()

    assert [value[:6] for value in found if len(value) > 12] == ["TmmQSb"]  # It signs an address.


def test_base64_is_left_whole_where_it_has_a_tokens_prefix_by_chance():
    image = "iVBORw0KGgo" * 20 + "-sk-" + "A1b2C3d4" * 20 + "hOOk/" + "q7ZkP2xVb9LmT4cR" + "+A" * 9

    assert value_of(image) == image
