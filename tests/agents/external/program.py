"""A bot as a program, with the fault that its first argument names. Run by the tests."""

import json
import os
import subprocess
import sys
import time


def note(text):
    with open(sys.argv[2], "a") as file:  # noqa: PTH123 - importing pathlib would slow each start
        print(text, file=file)


def flood(stream):
    while True:
        stream.write("x" * 10_000)


def hang_with_a_child():
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    note(f"{os.getpid()} {child.pid}")
    time.sleep(600)


FAULTS = {
    "exit": lambda: sys.exit(3),
    "hang": lambda: time.sleep(600),
    "hang-with-a-child": hang_with_a_child,
    "flood": lambda: flood(sys.stdout),
    "flood-log": lambda: flood(sys.stderr),
    "chat": lambda: print("thinking..."),
    "illegal": lambda: print('{"move": "show"}'),
    "no-move": lambda: print('{"action": 3}'),
    "log": lambda: print("a thought", file=sys.stderr),
}


def main(fault):
    for line in sys.stdin:
        message = json.loads(line)
        if fault in ("spy", "wishes"):
            note(line.strip())
        if message["type"] == "start":
            wishes = json.loads(sys.argv[3]) if fault == "wishes" else {}
            print(json.dumps({"ready": True} | wishes), flush=True)
            continue
        FAULTS.get(fault, int)()
        print(json.dumps({"move": message["legal"][0]}), flush=True)
        if fault == "one-move":
            break


if __name__ == "__main__":
    main(sys.argv[1])
