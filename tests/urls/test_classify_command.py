"""`socialrec classify`, as a shell runs it."""

import json
import subprocess
import sys
from subprocess import PIPE

COMMAND = [sys.executable, "-c", "from socialrec.cli.classify import classify; classify()"]
JUNK = {"url": None, "platform": None, "kind": None, "key": None}
OTTER = {"url": "https://x.com/Otter", "platform": "x", "kind": "x_profile", "key": "otter"}


def answers(*arguments, stdin=b""):
    done = subprocess.run([*COMMAND, *arguments], input=stdin, capture_output=True, check=True)
    assert done.stderr == b""
    return [json.loads(line) for line in done.stdout.decode("ascii").splitlines()]


def test_each_line_gets_one_answer_however_the_file_was_saved():
    stdin = b"\xef\xbb\xbftwitter.com/Otter\r\n\r\nTBA\n\xff\xfe\0\n\x0c\xe2\x80\xa8\nx.com/Otter"
    assert answers(stdin=stdin) == [OTTER, JUNK, JUNK, JUNK, JUNK, OTTER]


def test_arguments_take_the_place_of_standard_input():
    site = {"url": "https://a.example/", "platform": "web", "kind": "website", "key": None}
    assert answers("x.com/Otter", "https://a.example", stdin=b"TBA\n") == [OTTER, site]


def test_a_strangers_text_reaches_the_terminal_escaped():
    [answer] = answers("https://x.com/search?q=%22%C2%9B%E2%80%AE%C3%A9")
    assert answer["key"] == '"\x9b\u202eé'


def test_a_huge_line_is_junk_and_the_next_is_read():
    assert answers(stdin=b"https://x.com/Otter" + b" " * 3_000_000 + b"\nx.com/Otter\n") == [JUNK, OTTER]


def test_a_line_is_answered_while_the_pipe_is_still_open():
    with subprocess.Popen(COMMAND, stdin=PIPE, stdout=PIPE, bufsize=0) as process:
        process.stdin.write(b"x.com/Otter\n")
        assert json.loads(process.stdout.readline()) == OTTER


def test_a_reader_that_leaves_early_causes_no_complaint():
    with subprocess.Popen(COMMAND, stdin=PIPE, stdout=PIPE, stderr=PIPE) as process:
        process.stdout.close()
        _, errors = process.communicate(b"x.com/Otter\n")
    assert (process.returncode, errors) == (0, b"")


def test_classifying_loads_no_client_and_no_library_that_is_slow_to_import():
    code = "import sys, socialrec.platforms.links as to; to.classify('https://x.com/a'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True, text=True).stdout
    assert not {"httpx", "trio", "pymongo", "publicsuffixlist", "socialrec.platforms.x.client"} & {*loaded.split()}
